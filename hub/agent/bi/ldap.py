"""As much of LDAP (RFC 4511) as Spark's server needs to check a password: one simple bind."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

_SEQUENCE, _INTEGER, _TEXT, _BIND, _SIMPLE = 0x30, 0x02, 0x04, 0x60, 0x80
_SUCCESS, _INVALID_CREDENTIALS = 0, 49
_LONGEST = 4096
_SECONDS = 10


async def answer_bind(
    is_admitted: Callable[[str], Awaitable[bool]], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with closing(writer), suppress(ValueError, IndexError, EOFError, OSError):
        async with asyncio.timeout(_SECONDS):
            request = await reader.readexactly(2)
            request += await reader.readexactly(request[1] & 0x7F if request[1] & 0x80 else 0)
            request += await reader.readexactly(_length(io.BytesIO(request[1:])))
        number, password = parse_bind(request)
        code = _SUCCESS if await is_admitted(password) else _INVALID_CREDENTIALS
        response = bytes([_INTEGER, len(number), *number, 0x61, 7, 0x0A, 1, code, _TEXT, 0, _TEXT, 0])
        writer.write(bytes([_SEQUENCE, len(response)]) + response)
        await writer.drain()


def parse_bind(request: bytes) -> tuple[bytes, str]:
    """The message's number and the password. It raises ValueError for anything else."""
    message = io.BytesIO(_element(io.BytesIO(request), _SEQUENCE))
    number, bind = _element(message, _INTEGER), io.BytesIO(_element(message, _BIND))
    _version, _name, password = (_element(bind, tag) for tag in (_INTEGER, _TEXT, _SIMPLE))
    return number, password.decode()


def _element(source: io.BytesIO, tag: int) -> bytes:
    if source.read(1) != bytes([tag]) or len(content := source.read(length := _length(source))) < length:
        raise ValueError("This is not a simple bind.")
    return content


def _length(source: io.BytesIO) -> int:
    first = int.from_bytes(source.read(1))
    length = int.from_bytes(source.read(first & 0x7F)) if first & 0x80 else first
    if length > _LONGEST:
        raise ValueError("This is too long for a bind.")
    return length
