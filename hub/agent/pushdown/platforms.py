"""A session in a platform. A run is one transaction there, so a failed or killed one leaves nothing."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

import duckdb
from pyspark.sql import SparkSession

from hub.agent.files import scratch
from hub.agent.files.scratch import literal
from hub.agent.pushdown.transfer import parquet_files
from hub.agent.sources import jdbc
from hub.workflows.data_sources import Source, SourceType
from hub.workflows.pushdown.dialects import Dialect, dialect_named
from hub.workflows.pushdown.program import WorkTable

_CSV = "(FORMAT csv, NULL '\\N', ENCODING 'UTF8')"
_NOTICES_LOSS = "client_connection_check_interval"
_LONGEST_ROW = 16 * 2**20


class Platform(Protocol):
    dialect: Dialect

    def run(self, sql: str, *values: str) -> list[list[str]]:
        """Its rows, as text. The values are bound to its question marks."""

    def load(self, work: WorkTable, folder: Path) -> None: ...

    def unload(self, work: WorkTable, folder: Path) -> None: ...

    def analyze(self, work: WorkTable) -> None: ...

    def commit(self) -> None: ...


@contextmanager
def opened(spark: SparkSession, source: Source, folder: Path) -> Iterator[Platform]:
    """What is not committed is undone."""
    if source.type is SourceType.DUCKDB:
        with closing(_open_duckdb(str(source.path))) as database:
            yield DuckDb(database)
    else:
        with jdbc.connect(spark, source) as connection, closing(scratch.connect(folder)) as converter:
            yield Postgres(connection, spark._jvm, converter)


class Postgres:
    """COPY reads and writes CSV, which a DuckDB in memory turns from and into Parquet."""

    def __init__(self, connection: Any, jvm: Any, converter: duckdb.DuckDBPyConnection) -> None:
        self.dialect = dialect_named("postgres")
        self._connection, self._converter = connection, converter
        self._io, self._database = jvm.java.io, jvm.weft.Database
        connection.setAutoCommit(False)
        # A stricter level would not see what a run that held the lock before has written.
        self.run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        self.run("SET standard_conforming_strings = on")
        # Where the server has this setting, it ends a killed run's query at once.
        self.run("SELECT set_config(name, '1s', false) FROM pg_settings WHERE name = ?", _NOTICES_LOSS)

    def run(self, sql: str, *values: str) -> list[list[str]]:
        connection = self._connection
        with closing(
            connection.prepareStatement(sql) if values else connection.createStatement()
        ) as statement:
            statement.setEscapeProcessing(False)
            for number, value in enumerate(values, 1):
                statement.setString(number, value)
            if not (statement.execute() if values else statement.execute(sql)):
                return []
            found, rows = statement.getResultSet(), []
            width = found.getMetaData().getColumnCount()
            while found.next():
                rows.append([found.getString(number + 1) for number in range(width)])
            return rows

    def load(self, work: WorkTable, folder: Path) -> None:
        text = folder / "rows.csv"
        for file in parquet_files(folder):
            form = "FORMAT csv, HEADER false, FORCE_QUOTE *, NULLSTR '\\N'"
            self._converter.execute(f"COPY (FROM read_parquet({literal(file)})) TO {literal(text)} ({form})")
            with closing(self._io.FileInputStream(str(text))) as rows:
                self._connection.getCopyAPI().copyIn(f"COPY {work.name} FROM STDIN {_CSV}", rows)

    def unload(self, work: WorkTable, folder: Path) -> None:
        text = folder / "rows.csv"
        with closing(self._io.BufferedOutputStream(self._io.FileOutputStream(str(text)))) as rows:
            self._connection.getCopyAPI().copyOut(f"COPY {work.name} TO STDOUT {_CSV}", rows)
        types = {
            f"c{n}": dialect_named("duckdb").type_name(field.type) for n, field in enumerate(work.fields)
        }
        rows_in_text = (
            f"read_csv({literal(text)}, columns = {types}, auto_detect = false, header = false, delim = ',', "
            "quote = '\"', escape = '\"', new_line = '\\n', nullstr = '\\N', allow_quoted_nulls = false, "
            f"parallel = false, max_line_size = {_LONGEST_ROW}, buffer_size = {2 * _LONGEST_ROW})"
        )
        self._converter.execute(_to_parquet(rows_in_text, work, folder))
        text.unlink()

    def driver_types(self, table: str) -> dict[str, str]:
        return dict(self._database.typesOf(self._connection, table).items())

    def analyze(self, work: WorkTable) -> None:
        self.run(f"ANALYZE {work.name}")

    def commit(self) -> None:
        self._connection.commit()


class DuckDb:
    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.dialect, self._database = dialect_named("duckdb"), database
        database.begin()

    def run(self, sql: str, *values: str) -> list[list[str]]:
        return [list(map(str, row)) for row in self._database.execute(sql, values).fetchall()]

    def load(self, work: WorkTable, folder: Path) -> None:
        for file in parquet_files(folder):
            self.run(f"INSERT INTO {work.name} FROM read_parquet({literal(file)})")

    def unload(self, work: WorkTable, folder: Path) -> None:
        self.run(_to_parquet(work.name, work, folder))

    def analyze(self, work: WorkTable) -> None:
        """It keeps its statistics as it writes."""

    def commit(self) -> None:
        self._database.commit()


def _to_parquet(rows: str, work: WorkTable, folder: Path) -> str:
    names = ", ".join(f"c{number}" for number in range(len(work.fields)))
    file = literal(folder / "rows.parquet")
    return f"COPY (FROM {rows} AS weft_rows({names})) TO {file} (FORMAT parquet, COMPRESSION zstd)"


def _open_duckdb(path: str) -> duckdb.DuckDBPyConnection:
    has_waited = False
    while True:
        try:
            database = duckdb.connect(path, config={"autoinstall_known_extensions": False})
            return database.execute("SET enable_progress_bar = false")
        except duckdb.IOException as error:
            if "Could not set lock" not in str(error):
                raise
        if not has_waited:
            print(f"Waiting for another process to close {path}")
        has_waited = True
        time.sleep(0.2)
