"""What a stream has taken that one of its views does not count yet."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from hub.entities.session import Transaction
from hub.streams.layers.served import Served
from hub.streams.master_tables import batches
from hub.streams.masters import Master


class Backlog(NamedTuple):
    complete_until: datetime
    waiting_facts: int


async def backlog_of(tx: Transaction, view: Served, master: Master | None) -> Backlog:
    # A batch is stamped before it is acknowledged, so all that was acknowledged by then is in earlier ones.
    waiting = select(
        func.coalesce(func.min(batches.c.at), func.now()), func.coalesce(func.sum(batches.c.facts), 0)
    ).where(batches.c.master_id == (master and master.id), batches.c.number > view.through)
    ((since, facts),) = await tx.rows(waiting)
    return Backlog(since, int(facts))
