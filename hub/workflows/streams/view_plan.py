"""A compiled view: what its segments hold, and the SQL that makes, merges and serves them."""

import hashlib

from pydantic import BaseModel

# What gives a view's SQL its meaning. Segments are computed under these, and the serving view stores them.
SQL_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
}
# A look-up skips row groups by their statistics. So a segment is sorted by its keys, and written with these
# settings and options: Spark's default timestamps have no statistics, and its row groups are huge.
WRITE_SETTINGS = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
}
WRITE_OPTIONS = {"parquet.block.size": str(2**20), "parquet.block.row.count.limit": "8192"}
# The only nested type that a view's column can have.
WINDOW = "struct<start:timestamp,end:timestamp>"
# What a look-up gives DuckDB: from a list of sketches to their distinct count.
ESTIMATE = "weft_estimate"


class ViewColumn(BaseModel, frozen=True):
    name: str
    # As Spark writes it, such as decimal(10,2).
    type: str


class Output(ViewColumn, frozen=True):
    # For a look-up, over the stored rows of one group.
    duckdb_sql: str
    # The key whose value it is.
    key: str | None = None


class ViewPlan(BaseModel, frozen=True):
    # Stored under names of their own, k0, k1..., and in the order by which a segment is sorted.
    keys: list[ViewColumn]
    # The key that holds the start of a time bin.
    bin: str | None
    aggregates: list[ViewColumn]
    columns: list[Output]
    # Each gives the columns `stored`: from a temporary view `facts`, and from one named `partials`.
    partial_sql: str
    merge_sql: str
    # The serving query's text before and after the table's name.
    serving: tuple[str, str]
    duckdb_having: str

    @property
    def stored(self) -> list[ViewColumn]:
        """A segment's columns."""
        return [*self.keys, *self.aggregates]

    @property
    def digest(self) -> str:
        """Changes with the view's meaning, but not with its layout or with fields that it does not use."""
        return hashlib.sha256("\n".join([self.partial_sql, *self.serving]).encode()).hexdigest()

    def serving_sql(self, table: str) -> str:
        """`table` is SQL, such as `db`.`name`, for what has the columns `stored`."""
        return table.join(self.serving)
