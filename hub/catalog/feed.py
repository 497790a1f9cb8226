"""The change feed: facts in commit order, from a position on."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from hub.access import tokens
from hub.catalog import history
from hub.catalog.history import Fact, FactFilter
from hub.db.database import Database
from hub.entities.session import THE_HUB, Session
from hub.errors import Invalid

_POLL_SECONDS = 0.1
_IDLE_CHECK_SECONDS = 2
_BATCH = 200


@dataclass(frozen=True)
class Changes:
    facts: list[Fact]
    has_more: bool
    # Where to read on. It also passes the facts that were filtered out.
    position: int


async def read(session: Session, wanted: FactFilter, after: int, size: int) -> Changes:
    async with session.read() as tx:
        # Everything up to the head has committed, so nothing can turn up behind it.
        head = await history.head(tx)
        if after > head:
            raise Invalid("The cursor is ahead of this hub's log, so it is another hub's. Start without one.")
        found = await history.in_order(tx, await history.matching(tx, wanted), size + 1, after, head)
    if len(found) <= size:
        return Changes(found, False, head)
    return Changes(found[:size], True, found[size].position - 1)


class Feed:
    """All followers share one poll of the log's head, which also sees what other hubs write."""

    def __init__(self, database: Database) -> None:
        self._session = Session(database, THE_HUB)
        self._poll: asyncio.Task[int] | None = None

    async def follow(self, session: Session, wanted: FactFilter, after: int | None) -> AsyncIterator[Fact]:
        """Never ends, unless the token does. With no position, it starts from now."""
        position = await self._read_head() if after is None else after
        while True:
            await tokens.require_still_signed_in(session)
            changes = await read(session, wanted, position, _BATCH)
            for fact in changes.facts:
                yield fact
            position = changes.position
            for _ in range(0 if changes.has_more else round(_IDLE_CHECK_SECONDS / _POLL_SECONDS)):
                if await self._next_head() > position:
                    break

    async def _next_head(self) -> int:
        if self._poll is None or self._poll.done():
            self._poll = asyncio.create_task(self._read_head(_POLL_SECONDS))
        return await asyncio.shield(self._poll)

    async def _read_head(self, delay: float = 0) -> int:
        await asyncio.sleep(delay)
        async with self._session.read() as tx:
            return await history.head(tx)
