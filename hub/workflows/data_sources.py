"""What a hub and an agent say to each other about data sources and the tables that are mapped to them."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

# Of a table that is mapped to a database. Every Spark knows this class, and so can describe and drop the
# table. On an agent, runtime/jvm/MappedTables.java takes the name over.
PROVIDER = "org.apache.spark.sql.execution.datasources.jdbc.JdbcRelationProvider"


class SourceType(StrEnum):
    """What kind of end point a data source is."""

    POSTGRESQL = "postgresql"
    MYSQL = "mysql"
    SQLSERVER = "sqlserver"
    REDSHIFT = "redshift"
    JDBC = "jdbc"
    DUCKDB = "duckdb"
    FOLDER = "folder"
    S3 = "s3"
    HDFS = "hdfs"

    @property
    def holds_files(self) -> bool:
        return self in (SourceType.FOLDER, SourceType.S3, SourceType.HDFS)


class Source(BaseModel):
    """A data source as an agent gets it."""

    name: str
    type: SourceType
    host: str | None = None
    port: int | None = None
    database: str | None = None
    url: str | None = None
    driver: str | None = None
    # The root of a source of files, with no slash at its end, or DuckDB's file.
    path: str | None = None
    # For S3 these two are the key's id and the secret key.
    user: str | None = None
    password: str | None = Field(None, repr=False)
    # A JDBC driver's properties, or S3's `endpoint` and `region`.
    options: dict[str, str] = {}


class RemoteTable(BaseModel):
    """Something in a source that can be mapped: a database's table or view, or else a path."""

    remote_schema: str | None = None
    remote_table: str | None = None
    # A file or folder, below the source's root.
    path: str | None = None
    format: str | None = None


class TableRequest(RemoteTable):
    # database.table, on the fabric.
    name: str
    # The format's, such as delimiter.
    options: dict[str, str] = {}
    # A column's name here, by its name in the source.
    aliases: dict[str, str] = {}
    # For files with no header, in order.
    column_names: list[str] = []
    # A column's type as Spark SQL writes it, by its name here, where the one that is found will not do.
    types: dict[str, str] = {}


class RemoteColumn(BaseModel):
    name: str
    remote_name: str
    # As the database's driver names it.
    remote_type: str


class PartitionDescription(BaseModel):
    # One for each partition key, unescaped. None is the partition of nulls.
    values: list[str | None]
    location: str


class TableDescription(BaseModel):
    """What an agent found, from which the hub makes the table."""

    # `StructType.jsonValue()`, with the aliases applied and the partition keys last.
    spark_schema: dict[str, Any]
    # Of files: Spark's data source with its options, and the folder.
    provider: str | None = None
    options: dict[str, str] = {}
    location: str | None = None
    partition_keys: list[str] = []
    partitions: list[PartitionDescription] = []
    # Of a database's table.
    remote_columns: list[RemoteColumn] = []


class MappedTable(BaseModel):
    """A mapped table as an agent gets it, to read or write it."""

    source: Source
    request: TableRequest
    columns: list[RemoteColumn]


class Registration(BaseModel):
    source: str
    request: TableRequest
    description: TableDescription
    # Whether a table that is mapped to something else is pointed at this.
    replace: bool = False


class Probe(BaseModel):
    """The details of an errand to a source."""

    action: Literal["test", "list", "register", "map"]
    source: str
    remote_schema: str | None = None
    # To register: the database here, patterns for the names there, and what goes before each name here.
    database: str = ""
    patterns: list[str] = []
    prefix: str = ""
    options: dict[str, str] = {}
    # To map, the one table. To register, those that are mapped already, which keep their names and options.
    requests: list[TableRequest] = []
    replace: bool = False
