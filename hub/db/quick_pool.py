"""Bare asyncpg connections for reads. asyncpg's own pool spends a round trip on resetting each."""

import asyncio
from collections.abc import Awaitable, Callable

import asyncpg


class QuickPool:
    def __init__(self, connect: Callable[[], Awaitable[asyncpg.Connection]], size: int) -> None:
        self._connect = connect
        self._places = asyncio.Semaphore(size)
        self._idle: list[asyncpg.Connection] = []
        self.taken = 0

    async def take(self) -> asyncpg.Connection:
        await self._places.acquire()
        self.taken += 1
        try:
            while self._idle:
                if not (connection := self._idle.pop()).is_closed():
                    return connection
            return await self._connect()
        except BaseException:
            self._release()
            raise

    def give_back(self, connection: asyncpg.Connection, *, is_clean: bool) -> None:
        if is_clean:
            self._idle.append(connection)
        else:
            connection.terminate()
        self._release()

    def _release(self) -> None:
        self.taken -= 1
        self._places.release()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()
