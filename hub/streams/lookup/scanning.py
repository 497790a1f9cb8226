"""Reads one page of a view from its segments' files. Everything here blocks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem

from hub.errors import Unavailable
from hub.files import folders, locations
from hub.streams.lookup import filters, merging
from hub.streams.lookup.question import Question, Rows
from hub.streams.lookup.values import arrow_type, as_json
from hub.workflows.streams.view_plan import ViewPlan

# From a condition, and the columns or None for all, to an Arrow scanner.
Scan = Callable[[Any, list[str] | None], Any]

_FLOATS = ("float", "double")
_PARQUET = ds.ParquetFileFormat()
# Up to this many partial rows, or groups, are merged at once.
_AT_ONCE = 2_000
# With HAVING, nobody knows how many groups a page takes.
_KEYS_AHEAD = 200_000


def read_page(plan: ViewPlan, files: list[str], question: Question) -> Rows:
    wanted, width = filters.wanted_by(plan, question), len(plan.keys)
    if question.after and not plan.keys:
        return Rows([], False, question.after)
    found: list[tuple[Any, ...]] = []
    try:
        for partials in _whole_groups(plan, _scanning(plan, files, question), wanted, question.first + 1):
            rows = merging.merged(plan, partials).slice(0, question.first + 1 - len(found))
            found += zip(*map(as_json, rows.columns), strict=True)
            if len(found) > question.first:
                break
    except (OSError, pa.ArrowInvalid) as error:
        raise Unavailable(
            f"The hub could not read the view's files: {error}. A full `weft stream batch` makes them anew."
        ) from None
    shown = found[: question.first]
    cursor = filters.cursor_of(plan, list(shown[-1][:width])) if shown else question.after
    return Rows([list(row[width:]) for row in shown], len(found) > question.first, cursor)


def _scanning(plan: ViewPlan, files: list[str], question: Question) -> Scan:
    schema = pa.schema([(column.name, arrow_type(column.type)) for column in plan.stored])
    segments = ds.FileSystemDataset(list(map(_with_footer, files)), schema, _PARQUET)
    if not any(key.type in _FLOATS for key in plan.keys):
        return lambda condition, columns: segments.scanner(columns=columns, filter=condition)
    # Parquet's statistics leave NaN out, so no row group may be skipped for a float.
    floats = {column.name.lower() for column in plan.columns if column.type in _FLOATS}
    others = {name: value for name, value in question.key.items() if name.lower() not in floats}
    coarse = filters.wanted_by(plan, replace(question, key=others, after=None))
    return lambda condition, columns: ds.Scanner.from_batches(
        segments.scanner(columns=columns, filter=coarse).to_reader(), filter=condition
    )


def _whole_groups(plan: ViewPlan, scan: Scan, wanted: Any, needed: int) -> Iterator[Any]:
    """Tables of partial rows, in the order of their keys. No group is split between two."""
    if not plan.keys:
        yield scan(wanted, None).to_table()
        return
    if len(few := scan(wanted, None).head(_AT_ONCE + 1)) <= _AT_ONCE:
        yield few
        return
    names, ahead = [key.name for key in plan.keys], needed if plan.duckdb_having == "TRUE" else _KEYS_AHEAD
    rest = wanted
    while keys := merging.first_keys(plan, scan(rest, names).to_reader(), ahead):
        for end in [*range(_AT_ONCE, len(keys), _AT_ONCE), len(keys)]:
            last = [keys[key.name][end - 1].cast(arrow_type(key.type)) for key in plan.keys]
            later = filters.beyond(plan, last)
            yield scan(rest & ~later, None).to_table()
            rest = wanted & later


@lru_cache(maxsize=512)
def _with_footer(file: str) -> Any:
    """A segment's files never change."""
    store, path = folders.file_system_of(file)
    fragment = _PARQUET.make_fragment(path, LocalFileSystem() if locations.is_local(file) else store)
    fragment.ensure_complete_metadata()
    return fragment
