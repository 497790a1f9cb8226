"""Hive's structs to and from Thrift's binary form, with Thrift's C codec."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from thrift.protocol import fastbinary
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

STOP = b"\0"


@dataclass(frozen=True, slots=True)
class Encoded:
    """A value that is in Thrift's form already."""

    data: bytes


def encode(value: Any) -> bytes:
    data: bytes = fastbinary.encode_binary(value, [type(value), value.thrift_spec])
    return data


def decode(kind: Any, data: bytes) -> Any:
    value = kind()
    fastbinary.decode_binary(value, TBinaryProtocolAccelerated(TMemoryBuffer(data)), [kind, kind.thrift_spec])
    return value


def field_header(thrift_type: int, number: int) -> bytes:
    return struct.pack("!bh", thrift_type, number)


def string_field(number: int, text: str) -> bytes:
    data = text.encode()
    return struct.pack("!bhi", TType.STRING, number, len(data)) + data


def struct_list(items: Sequence[bytes]) -> Encoded:
    return Encoded(b"".join([struct.pack("!bi", TType.STRUCT, len(items)), *items]))


def struct_of(thrift_type: int, value: Encoded) -> Encoded:
    """A struct whose first and only field is the value, as most `…Result` structs are."""
    return Encoded(field_header(thrift_type, 1) + value.data + STOP)
