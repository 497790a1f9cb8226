"""Slows repeated failures to sign in. The counts are rows, so they hold across hubs and restarts."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import delete, func, update
from sqlalchemy.dialects.postgresql import insert

from hub.access.tables import sign_in_failures as failures
from hub.access.tokens import digest_of
from hub.db.batches import delete_in_batches
from hub.db.database import Database
from hub.entities.session import THE_HUB, Session, Transaction
from hub.errors import TooSoon

_MEMORY = timedelta(hours=1)


class _Count(NamedTuple):
    key: bytes
    free_failures: int
    longest_wait: int


@asynccontextmanager
async def attempt(database: Database, name: str, address: str) -> AsyncIterator[None]:
    """It counts as a failure from its start, so guesses sent at once gain nothing, until it ends well."""
    # The wider counts wait less, since a stranger can run them up against other people.
    counts = [
        _Count(digest_of(f"from {address} as {name.lower()}"), 5, 900),
        _Count(digest_of(f"from {address}"), 50, 5),
        *([_Count(digest_of(f"as {name.lower()}"), 30, 30)] if name else []),
    ]
    async with Session(database, THE_HUB).write() as tx:
        for count in counts:
            await _count_one(tx, count)
    yield
    async with Session(database, THE_HUB).write() as tx:
        await tx.run(delete(failures).where(failures.c.key == counts[0].key))
        for count in counts[1:]:
            await tx.run(
                update(failures).where(failures.c.key == count.key).values(count=failures.c.count - 1)
            )


async def forget_old(database: Database) -> None:
    await delete_in_batches(database, failures, failures.c.last_at < func.now() - _MEMORY)


async def _count_one(tx: Transaction, count: _Count) -> None:
    locking = insert(failures).values(key=count.key, count=0, last_at=func.now())
    locking = locking.on_conflict_do_update(index_elements=["key"], set_={"key": count.key})
    ((so_far, since),) = await tx.rows(
        locking.returning(failures.c.count, func.clock_timestamp() - failures.c.last_at)
    )
    so_far = 0 if since > _MEMORY else so_far
    if so_far >= count.free_failures:
        wait = min(2 ** min(so_far - count.free_failures + 1, 10), count.longest_wait)
        if (left := math.ceil(wait - since.total_seconds())) > 0:
            raise TooSoon(f"Too many sign-ins have failed. Try again in {left} s.", left)
    await tx.run(
        update(failures).where(failures.c.key == count.key).values(count=so_far + 1, last_at=func.now())
    )
