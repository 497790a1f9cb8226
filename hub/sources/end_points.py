"""What each type of source needs. A connection is kept for good, so none may hold a password."""

import re

from hub.aspects.builtin.connection import Connection
from hub.errors import Invalid, quoted
from hub.files import locations
from hub.metastore.description import masked
from hub.workflows.data_sources import Source, SourceType
from hub.workflows.jdbc import address_of

_T = SourceType
_SERVER = ({"host", "database"}, {"port", "user", "secret", "options"})
# What a type needs, and what more it takes.
FIELDS: dict[SourceType, tuple[set[str], set[str]]] = {
    **dict.fromkeys((_T.POSTGRESQL, _T.MYSQL, _T.SQLSERVER, _T.REDSHIFT), _SERVER),
    _T.JDBC: ({"url"}, {"driver", "user", "secret", "options"}),
    _T.DUCKDB: ({"path"}, set()),
    _T.FOLDER: ({"path"}, set()),
    _T.S3: ({"path"}, {"user", "secret", "options"}),
    _T.HDFS: ({"path"}, set()),
}
_ROOTS = {
    _T.DUCKDB: ("/.", "/data/work.duckdb"),
    _T.FOLDER: ("/.", "/data/exports"),
    _T.S3: ("s3a?://[^/@]+(/|$)", "s3://bucket/exports"),
    _T.HDFS: ("hdfs://[^/@]*(/|$)", "hdfs://namenode/exports"),
}
_NOT_OPTIONS = ("url", "driver", "user", "dbtable", "query")
_S3_OPTIONS = ("endpoint", "region")
# user:password@host, and Oracle's user/password@host.
_SIGNS_IN = re.compile(r"//[^/@;?]*:(?!\d+[/;?])[^@]*@|^jdbc:[\w:]+:[^/@]+/[^@]+@", re.IGNORECASE)
_KEEP_IT_SECRET = "Connections are kept for good, so put it in a secret, and name that."


def checked(connection: Connection) -> Connection:
    """With its path in its one spelling."""
    needed, optional = FIELDS[connection.type]
    given = {name for name, value in connection if value} - {"type", "agents", "is_vouched"}
    if missing := sorted(needed - given):
        raise Invalid(f"A source of type {connection.type} needs: {', '.join(missing)}.")
    if extra := sorted(given - needed - optional):
        raise Invalid(f"A source of type {connection.type} takes no {extra[0]}. Leave it out.")
    _check_options(connection)
    if connection.type is _T.S3 and bool(connection.user) != bool(connection.secret):
        raise Invalid("Give S3 both a key's id as the user and its secret, or neither.")
    if connection.url:
        _check_url(connection.url)
    if connection.path:
        return connection.model_copy(update={"path": _root(connection.type, connection.path)})
    address_of(source_of("", connection))
    return connection


def source_of(name: str, connection: Connection, password: str | None = None) -> Source:
    return Source(name=name, password=password, **connection.model_dump(include=set(Source.model_fields)))


def refuse_credentials(options: dict[str, str]) -> None:
    for name, value in masked(options).items():
        if value != options[name]:
            raise Invalid(f"The option {quoted(name)} looks like a credential. {_KEEP_IT_SECRET}")


def _check_options(connection: Connection) -> None:
    refuse_credentials(connection.options)
    for name in connection.options:
        if name.lower() in _NOT_OPTIONS:
            raise Invalid(f"{quoted(name)} is not a driver's property. Leave it out of the options.")
        if connection.type is _T.S3 and name not in _S3_OPTIONS:
            raise Invalid(f"S3 has no option {quoted(name)}. Use {' or '.join(_S3_OPTIONS)}.")


def _check_url(url: str) -> None:
    if not re.match(r"jdbc:\w+:", url):
        raise Invalid(
            "A JDBC address begins with jdbc: and the driver's scheme, as in jdbc:oracle:thin:@host."
        )
    properties = dict.fromkeys(re.findall(r"([\w.-]{1,100})\s*=", url), "")
    if _SIGNS_IN.search(url) or masked(properties) != properties:
        raise Invalid(f"The address holds a password or token. {_KEEP_IT_SECRET}")


def _root(type_: SourceType, path: str) -> str:
    pattern, example = _ROOTS[type_]
    if not re.match(pattern, path) or path.startswith("//"):
        raise Invalid(f"The path of a source of type {type_} is written like {example}.")
    return locations.normalize(path).removeprefix("file:")
