"""What the tables of all features share."""

from typing import Any

from sqlalchemy import DateTime, MetaData, Row, Select, Text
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
