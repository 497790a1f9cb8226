"""Stands before Spark's server, which checks a token only once and cannot say why it refuses one.

This adds TLS and the reason, and closes a connection when its token or its grant has ended.
"""

import asyncio
import struct
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

# Why a token is refused, or None.
Check = Callable[[str], Awaitable[str | None]]

_RECHECK_SECONDS = 2
_SIGN_IN_SECONDS = 30
_LONGEST_FRAME = 4096
# A frame of Thrift's SASL handshake has a status and a length.
_HEAD, _BAD = struct.Struct(">BI"), 3


async def let_in(check: Check, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(ValueError, EOFError, OSError):
        async with asyncio.timeout(_SIGN_IN_SECONDS):
            mechanism, credentials = await _frame(reader), await _frame(reader)
        token = credentials[_HEAD.size :].rpartition(b"\0")[2].decode()
        if refusal := await check(token):
            writer.write(_HEAD.pack(_BAD, len(refusal.encode())) + refusal.encode())
            await writer.drain()
            return
        from_spark, to_spark = await asyncio.open_connection("127.0.0.1", port)
        with closing(to_spark):
            to_spark.write(mechanism + credentials)
            parts = _relay(reader, to_spark), _relay(from_spark, writer), _while_admitted(check, token)
            _, others = await asyncio.wait(
                map(asyncio.create_task, parts), return_when=asyncio.FIRST_COMPLETED
            )
            for other in others:
                other.cancel()


async def _frame(reader: asyncio.StreamReader) -> bytes:
    head = await reader.readexactly(_HEAD.size)
    if (length := _HEAD.unpack(head)[1]) > _LONGEST_FRAME:
        raise ValueError("This is not SASL.")
    return head + await reader.readexactly(length)


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while received := await reader.read(2**16):
            writer.write(received)
            await writer.drain()


async def _while_admitted(check: Check, token: str) -> None:
    while True:
        await asyncio.sleep(_RECHECK_SECONDS)
        if await check(token):
            return
