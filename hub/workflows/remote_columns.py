"""How a database's column is read without loss, and which of Spark's filters mean the same there."""

import re
from typing import Literal, NamedTuple

from hub.workflows.data_sources import SourceType

_T = SourceType
_WIDEST_DECIMAL = 38
_AS_TEXT = {
    _T.POSTGRESQL: "CAST({} AS text)",
    _T.MYSQL: "CAST({} AS CHAR)",
    _T.SQLSERVER: "CAST({} AS nvarchar(max))",
    _T.REDSHIFT: "CAST({} AS varchar(65535))",
    _T.JDBC: "CAST({} AS VARCHAR(4000))",
}
# Drivers pass these through the JVM's time zone, a day's hours or a double. As text they stay as they are.
_BY_TEXT = {
    _T.POSTGRESQL: {
        "timestamp": "timestamp_ntz",
        **dict.fromkeys(("time", "timetz", "interval", "bpchar", "bit"), "string"),
    },
    _T.MYSQL: {"datetime": "timestamp_ntz", "timestamp": "timestamp", "time": "string", "year": "smallint"},
}
_ORDERED = re.compile(
    r"((tiny|small|medium|big)?(int|serial)|integer|int[248]|(decimal|numeric)\(.*\))( unsigned)?"
    r"|bool|date|datetime|timestamp|timestamptz"
)
_TEXTS = ("text", "varchar", "nvarchar", "char", "bpchar", "varchar2")


class Reading(NamedTuple):
    # What to select, with {} for the column.
    select: str = "{}"
    # Spark's type, where it is not the one that Spark would choose.
    type: str | None = None
    # Put after the text before Spark casts it.
    suffix: str = ""
    # Text is ordered, and told apart, by a collation. So only a search for a value is sure to miss no row.
    compares: Literal["all", "equal", "none"] = "none"


def reading_of(dialect: SourceType, remote_type: str, chosen: str | None = None) -> Reading:
    name, text = remote_type.lower(), _AS_TEXT[dialect]
    if chosen:
        return Reading(text, chosen)
    if (digits := re.search(r"\((\d+),", name)) and int(digits[1]) > _WIDEST_DECIMAL:
        return Reading(text, "string")
    if (dialect, name) == (_T.POSTGRESQL, "money"):
        return Reading("CAST({} AS numeric(23,4))")
    if dialect is _T.POSTGRESQL and name.startswith("_") and (each := _BY_TEXT[dialect].get(name[1:])):
        return Reading("CAST({} AS text[])", f"array<{each}>")
    # SQL Server's `text` cannot be compared at all.
    is_text = name in _TEXTS and (dialect, name) != (_T.SQLSERVER, "text")
    plain = Reading(compares="all" if _ORDERED.fullmatch(name) else "equal" if is_text else "none")
    if by_text := _BY_TEXT.get(dialect, {}).get(name):
        # MySQL's sessions are in UTC.
        return plain._replace(select=text, type=by_text, suffix="Z" if by_text == "timestamp" else "")
    return plain
