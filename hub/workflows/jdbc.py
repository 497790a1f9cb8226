"""A database source in JDBC's terms. Names travel as properties or encoded, never as part of the syntax."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from hub.errors import Invalid
from hub.workflows.data_sources import MappedTable, RemoteColumn, Source, SourceType
from hub.workflows.remote_columns import reading_of

_T = SourceType
_PORTS = {_T.POSTGRESQL: 5432, _T.MYSQL: 3306, _T.SQLSERVER: 1433, _T.REDSHIFT: 5439}
_DRIVERS = {
    _T.POSTGRESQL: "org.postgresql.Driver",
    _T.MYSQL: "org.mariadb.jdbc.Driver",
    _T.SQLSERVER: "com.microsoft.sqlserver.jdbc.SQLServerDriver",
    _T.REDSHIFT: "com.amazon.redshift.jdbc.Driver",
}
_PROPERTIES = {
    # The server gives text its column's type, so json, uuid and enums can be written.
    _T.POSTGRESQL: {"stringtype": "unspecified", "reWriteBatchedInserts": "true"},
    _T.MYSQL: {
        "permitMysqlScheme": "true",
        "tinyInt1isBit": "false",
        "yearIsDateType": "false",
        # With it, a server may ask for any of the agent's files.
        "allowLocalInfile": "false",
    },
}
_IN_UTC = "time_zone='+00:00'"


@dataclass(frozen=True)
class Address:
    url: str
    driver: str | None
    # What the database is, as far as its address tells. JDBC stands for any other.
    dialect: SourceType
    # With the user and the password.
    properties: dict[str, str] = field(repr=False)

    @property
    def spark_options(self) -> dict[str, str]:
        """For Spark's `jdbc` format, which also needs a `dbtable`."""
        named = {"url": self.url} | ({"driver": self.driver} if self.driver else {})
        return {"preferTimestampNTZ": "true", "fetchsize": "10000"} | self.properties | named

    def quoted(self, *parts: str | None) -> str:
        mark = "`" if self.dialect is _T.MYSQL else '"'
        return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts if part)


def address_of(source: Source) -> Address:
    if source.type is _T.JDBC:
        # Spark quotes names rightly for MariaDB only under MySQL's scheme.
        url = (source.url or "").replace("jdbc:mariadb:", "jdbc:mysql:", 1)
        dialect = next((known for known in _PORTS if url.startswith(f"jdbc:{known}:")), _T.JDBC)
    elif source.type in _PORTS:
        url, dialect = _url_of(source), source.type
    else:
        raise Invalid(f"The source {source.name} is of type {source.type}, which has no JDBC address.")
    properties = _PROPERTIES.get(dialect, {}) | source.options
    if dialect is _T.MYSQL:
        properties["sessionVariables"] = ",".join(filter(None, [properties.get("sessionVariables"), _IN_UTC]))
    given = {"user": source.user, "password": source.password}
    given |= {"databaseName": source.database} if source.type is _T.SQLSERVER else {}
    properties |= {name: value for name, value in given.items() if value}
    return Address(url, source.driver or _DRIVERS.get(dialect), dialect, properties)


def _url_of(source: Source) -> str:
    host, database, port = source.host or "", source.database or "", source.port or _PORTS[source.type]
    if source.type is _T.SQLSERVER:
        return f"jdbc:sqlserver://;serverName={host};portNumber={port}"
    if source.type is not _T.MYSQL:
        database = quote(database, safe="")
    elif set(database) & set("?/&="):  # Its driver decodes nothing.
        raise Invalid("MySQL's driver cannot name a database with ?, /, & or = in it. Give another database.")
    return f"jdbc:{source.type}://{f'[{host}]' if ':' in host else host}:{port}/{database}"


def for_the_jvm(table: MappedTable) -> dict[str, Any]:
    """All that runtime/jvm/Mapped.java needs to read and write it."""
    address, request = address_of(table.source), table.request

    def described(column: RemoteColumn) -> dict[str, Any]:
        reading = reading_of(address.dialect, column.remote_type, request.types.get(column.name))
        quoted = address.quoted(column.remote_name)
        return (
            column.model_dump()
            | reading._asdict()
            | {"quoted": quoted, "select": reading.select.format(quoted)}
        )

    return {
        "name": request.name,
        "source": table.source.name,
        "options": address.spark_options,
        "dialect": address.dialect,
        "remote_schema": request.remote_schema,
        "remote_table": request.remote_table,
        "quoted": address.quoted(request.remote_schema, request.remote_table),
        "columns": [described(column) for column in table.columns],
    }
