"""Delimited files as one typed table. Their cells wait on disk, so memory does not grow with them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import compute, parquet

from hub.agent.files import names, scratch
from hub.agent.files.delimited import Delimited
from hub.agent.files.opening import File
from hub.agent.files.values import TextColumn, Typed
from hub.errors import quoted
from hub.runtime.job import Failed
from hub.workflows.reading import Reading

# A row's place is its file's number times this, plus its line.
_LINES = 2**40
_BATCH_CELLS = 200_000
_BATCH_CHARACTERS = 2**24


class TextTable:
    def __init__(self, files: Sequence[File], reading: Reading, folder: Path) -> None:
        self._folder, self._database = folder, scratch.connect(folder)
        self.parts = [Delimited(file, reading, self._database, folder) for file in files]
        first = self.parts[0]
        self._batch_rows = _BATCH_CELLS // len(first.fields)
        for number, part in enumerate(self.parts):
            if list(map(names.plain, part.fields)) != list(map(names.plain, first.fields)):
                problem = f"its columns are not those of {first.file.name}, and one table needs the same."
                raise part.file.fault(part.first_line, f"{problem} Mend the file, or move it.")
            self._keep_cells(number, part)
        self._look_at("*")
        self.fields = self._without_empty_end(first.fields) if first.has_header else first.fields
        if reading.column_names and len(reading.column_names) != len(self.fields):
            raise Failed(
                f"{first.file.name} has {len(self.fields)} columns, and {len(reading.column_names)} "
                "names were given. Give one for each."
            )
        self.names = names.usable(
            reading.column_names or self.fields, reading.aliases, list(first.file.partition)
        )
        self.columns = [Typed("string", f"nullif(c{n}, '')") for n in range(len(self.names))]
        # By the column's place.
        self.chosen_types = {self._place_of(name): kind for name, kind in reading.types.items()}
        # What was decided that the user may not expect.
        self.notes = [
            f"{part.file.name}: the table begins on line {part.first_line}"
            for part in self.parts
            if part.first_line > 1
        ]
        self._infer_types(reading)
        for note in self.notes:
            print(note, flush=True)

    def write(self, number: int, target: Path) -> None:
        """One of the files, as Parquet."""
        self._look_at(str(number))
        columns = (
            f"{c.sql} AS {scratch.identifier(name)}" for c, name in zip(self.columns, self.names, strict=True)
        )
        rows = self._database.sql(f"SELECT {', '.join(columns)} FROM cells")
        batches = rows.to_arrow_reader(self._batch_rows)
        with parquet.ParquetWriter(target, batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)

    def padded(self) -> str | None:
        """A column, other than of text, that has a value with spaces around it."""
        for number, column in enumerate(self.columns):
            cell = f"c{number}"
            if column.type != "string" and self._ask(
                f"SELECT 1 FROM cells WHERE {cell} <> trim({cell}) LIMIT 1"
            ):
                return self.names[number]
        return None

    def _place_of(self, name: str) -> int:
        for names_ in (self.names, self.fields):
            if name.lower() in (lower := [one.lower() for one in names_]):
                return lower.index(name.lower())
        raise Failed(f"There is no column {quoted(name)}. The columns are: {', '.join(self.names)}.")

    def _infer_types(self, reading: Reading) -> None:
        """A column of a chosen type is read as what it holds, and Spark casts that."""
        columns = {
            place: TextColumn(name, f"c{place}", self._ask, self._fault)
            for place, name in enumerate(self.names)
            if self.chosen_types.get(place, "" if reading.infer_schema else "string").lower() != "string"
        }
        proven = {
            "decimal": {column.decimal_mark() for column in columns.values()} - {None},
            "order": {column.date_order() for column in columns.values()} - {None},
        }
        usual = {what: found.pop() if len(found) == 1 else None for what, found in proven.items()}
        has_commas = all(part.delimiter == "," for part in self.parts)
        for place, column in columns.items():
            self.columns[place] = column.typed(reading, usual, has_commas)
            if self.columns[place] == column.text and (odd := column.odd_value()):
                note = f"the column {self.names[place]} is kept as text because of {quoted(odd[1])}"
                self.notes.append(str(self._fault(odd[0], note)))

    def _keep_cells(self, number: int, part: Delimited) -> None:
        width = len(part.fields)
        schema = pyarrow.schema([("place", "int64"), *((f"c{n}", "string") for n in range(width))])
        places: list[int] = []
        rows: list[list[str]] = []
        size = 0

        with parquet.ParquetWriter(
            self._folder / f"cells-{number}", schema, write_statistics=False, use_dictionary=False
        ) as writer:

            def flush() -> None:
                cells = pyarrow.array(rows, pyarrow.list_(pyarrow.string()))
                writer.write(
                    pyarrow.record_batch(
                        [places, *(compute.list_element(cells, n) for n in range(width))], schema
                    )
                )
                places.clear()
                rows.clear()

            for line, cells in part.rows():
                places.append(number * _LINES + line)
                rows.append(cells)
                size += len("".join(cells))
                if len(rows) >= self._batch_rows or size > _BATCH_CHARACTERS:
                    self._batch_rows, size = len(rows), 0
                    flush()
            flush()

    def _without_empty_end(self, fields: list[str]) -> list[str]:
        width = len(fields)
        while not fields[width - 1].strip() and not self._ask(
            f"SELECT 1 FROM cells WHERE trim(c{width - 1}) <> '' LIMIT 1"
        ):
            width -= 1
        return fields[:width]

    def _look_at(self, files: str) -> None:
        path = scratch.literal(self._folder / f"cells-{files}")
        self._database.execute(
            f"CREATE OR REPLACE VIEW cells AS FROM read_parquet({path}, hive_partitioning = false)"
        )

    def _ask(self, query: str) -> list[tuple[Any, ...]]:
        return self._database.execute(query).fetchall()

    def _fault(self, place: int, problem: str) -> Failed:
        return self.parts[place // _LINES].file.fault(place % _LINES, problem)
