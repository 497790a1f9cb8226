"""A call's arguments from its message, and its result or error as a reply."""

import struct
from collections.abc import Iterable
from itertools import chain
from typing import Any

from hive_metastore import ThriftHiveMetastore as service
from hive_metastore.ttypes import (
    AlreadyExistsException,
    InvalidObjectException,
    InvalidOperationException,
    MetaException,
    NoSuchLockException,
    NoSuchObjectException,
    UnknownTableException,
)
from thrift.Thrift import TApplicationException, TMessageType, TType

from hub.errors import AlreadyExists, HubError, Invalid, NotFound
from hub.hms_thrift.framing import Message
from hub.metastore import codec
from hub.metastore.codec import STOP, Encoded
from hub.metastore.constraints import SORTS

_OPTIONAL_ARGUMENTS = {
    *("environment_context", "pattern", "user_name", "group_names", "defaultValue", "engine"),
    *("db_patterns", "tbl_patterns", "tbl_types", "principal_name", "principal_type", *SORTS),
}
# With no column, all of them.
_OPTIONAL_IN = {"col_name": ("delete_table_column_statistics", "delete_partition_column_statistics")}

# Each method declares its own exceptions. An error takes the first of its row that is declared.
_EXCEPTIONS: dict[type[HubError], tuple[Any, ...]] = {
    NotFound: (
        NoSuchObjectException,
        NoSuchLockException,
        UnknownTableException,
        InvalidObjectException,
        InvalidOperationException,
    ),
    AlreadyExists: (AlreadyExistsException, InvalidOperationException),
    Invalid: (InvalidObjectException, InvalidOperationException),
}


def arguments(message: Message) -> Any:
    try:
        args = codec.decode(getattr(service, f"{message.method}_args"), message.arguments)
    except (TypeError, ValueError, OverflowError, EOFError) as error:
        raise Invalid(f"The arguments of {message.method} are malformed: {error}.") from None
    for name, value in vars(args).items():
        if (
            value is None
            and name not in _OPTIONAL_ARGUMENTS
            and message.method not in _OPTIONAL_IN.get(name, ())
        ):
            raise Invalid(f"{message.method} needs the argument {name}.")
    return args


def success(message: Message, value: Any) -> Iterable[bytes]:
    result, envelope = getattr(service, f"{message.method}_result"), _envelope(message, TMessageType.REPLY)
    if isinstance(value, Encoded):
        return chain([envelope, codec.field_header(result.thrift_spec[0][1], 0)], value.parts, [STOP])
    return [envelope, codec.encode(result() if value is None else result(value))]


def failure(message: Message, error: HubError) -> bytes:
    result = getattr(service, f"{message.method}_result")
    declared = {field[3][0]: field[2] for field in result.thrift_spec[1:] if field}
    for exception in (*_EXCEPTIONS.get(type(error), ()), MetaException):
        if exception in declared:
            text = f"{error.code}: {error}" if exception is MetaException else str(error)
            reply = result(**{declared[exception]: exception(text)})
            return _envelope(message, TMessageType.REPLY) + codec.encode(reply)
    return _application_error(message, TApplicationException.INTERNAL_ERROR, f"{error.code}: {error}")


def unknown_method(message: Message) -> bytes:
    text = f"Invalid method name: '{message.method}'"
    return _application_error(message, TApplicationException.UNKNOWN_METHOD, text)


def unreadable(error: HubError) -> bytes:
    unknown = Message("", bytes(4), b"")
    return _application_error(unknown, TApplicationException.PROTOCOL_ERROR, f"{error.code}: {error}")


def _application_error(message: Message, kind: int, text: str) -> bytes:
    body = codec.string_field(1, text) + codec.field_header(TType.I32, 2) + struct.pack("!i", kind) + STOP
    return _envelope(message, TMessageType.EXCEPTION) + body


def _envelope(message: Message, kind: int) -> bytes:
    method = message.method.encode()
    return struct.pack("!HHi", 0x8001, kind, len(method)) + method + message.sequence
