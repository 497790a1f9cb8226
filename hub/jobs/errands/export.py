"""A query's result as a file."""

import json
import re
from collections.abc import AsyncIterator, Callable
from typing import Any

from hub.db.metadata import AnyRow
from hub.entities.session import Session
from hub.errors import Conflict, NotFound, quoted
from hub.jobs.errands import results
from hub.workflows.queries import as_json_object

MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}

_NUMBER = re.compile(r"(tiny|small|big)?int|float|double|decimal\(.*")
# What a spreadsheet would compute: at a cell's start, or where another locale's separator would start one.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]{0,100}+[=+\-@\uff1d\uff0b\uff0d\uff20]|[\s"]{101})')


def as_file(session: Session, errand: AnyRow, ending: str) -> AsyncIterator[str]:
    """It raises before the first piece, while there is still time for an error's status."""
    if ending not in MEDIA_TYPES:
        raise NotFound(f"There is no export as {quoted(ending)}. Ask for {' or '.join(MEDIA_TYPES)}.")
    if (columns := results.columns_of(errand)) is None:
        raise Conflict(f"Only a query that has succeeded has rows, and the errand {errand.id} is none.")
    head = _csv_line([_csv_text(column["name"]) for column in columns]) if ending == "csv" else ""
    line_of = _csv_writer(columns) if ending == "csv" else _jsonl_writer(columns)

    async def pieces() -> AsyncIterator[str]:
        yield head
        async for rows in results.all_pages(session, errand):
            yield "".join(map(line_of, rows))

    return pieces()


def _jsonl_writer(columns: list[dict[str, str]]) -> Callable[[list[Any]], str]:
    write = as_json_object(columns)
    return lambda row: write(row) + "\n"


def _csv_writer(columns: list[dict[str, str]]) -> Callable[[list[Any]], str]:
    are_numbers = [bool(_NUMBER.fullmatch(column["type"])) for column in columns]
    return lambda row: _csv_line(list(map(_csv_cell, row, are_numbers)))


def _csv_cell(value: Any, is_number: bool) -> str:
    """A null is empty and bare, and an empty text is in quotes."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    is_bare = isinstance(value, bool) or (is_number and re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?", text))
    return text if is_bare else _csv_text(text)


def _csv_text(text: str) -> str:
    return '"' + _FORMULA.sub("'", text).replace('"', '""') + '"'


def _csv_line(cells: list[str]) -> str:
    return ",".join(cells) + "\r\n"
