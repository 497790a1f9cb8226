"""What the tables of all features share."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, DateTime, MetaData, Row, Select, Text, any_, literal
from sqlalchemy.dialects.postgresql import JSONB

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)

# Sorts by code point whatever the database's locale, so that ranges find prefixes.
SORTED_TEXT = Text(collation="C")
DOCUMENT = JSONB(none_as_null=True)
MOMENT = DateTime(timezone=True)


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """IN, as one array: the statement is the same for any number of values, and they have no limit."""
    item_type = Text() if isinstance(column.type, Text) else column.type
    return column == any_(literal(list(values), ARRAY(item_type)))
