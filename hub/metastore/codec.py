"""Hive's structs to and from Thrift's binary form, with Thrift's C codec."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from thrift.protocol import fastbinary
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

STOP = b"\0"


@dataclass(frozen=True, slots=True)
class Encoded:
    """A value that is in Thrift's form already, in parts that may be made as they are sent."""

    parts: Iterable[bytes]


def encode(value: Any) -> bytes:
    data: bytes = fastbinary.encode_binary(value, [type(value), value.thrift_spec])
    return data


def decode(kind: Any, data: bytes) -> Any:
    value = kind()
    # Thrift's own limit on a string is far below that on a message.
    protocol = TBinaryProtocolAccelerated(TMemoryBuffer(data), string_length_limit=len(data))
    fastbinary.decode_binary(value, protocol, [kind, kind.thrift_spec])
    return value


def field_header(thrift_type: int, number: int) -> bytes:
    return struct.pack("!bh", thrift_type, number)


def string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("!i", len(data)) + data


def string_field(number: int, text: str) -> bytes:
    return field_header(TType.STRING, number) + string(text)


def streamed_list(item_type: int, count: int, parts: Iterable[bytes]) -> Encoded:
    return Encoded(chain([struct.pack("!bi", item_type, count)], parts))


def struct_list(items: Sequence[bytes]) -> Encoded:
    return streamed_list(TType.STRUCT, len(items), items)


def struct_of(thrift_type: int, value: Encoded, further_fields: bytes = b"") -> Encoded:
    """A struct whose first field is the value, as most `…Result` structs are."""
    return Encoded(chain([field_header(thrift_type, 1)], value.parts, [further_fields + STOP]))
