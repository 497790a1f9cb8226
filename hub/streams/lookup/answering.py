"""A look-up for a caller: the gate, the rows, and how fresh they are."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Session, Transaction
from hub.streams import masters
from hub.streams.layers.served import Served, served
from hub.streams.lookup.question import Question, Rows
from hub.streams.master_tables import batches
from hub.workflows.streams.view_plan import Output


@dataclass(frozen=True)
class Freshness:
    complete_until: datetime
    waiting_facts: int
    batch_at: datetime | None
    error: str | None


@dataclass(frozen=True)
class Answer:
    columns: list[Output]
    page: Rows
    freshness: Freshness


async def look_up(session: Session, fabric_name: str, name: str, question: Question) -> Answer | None:
    """None if there is no such view that the caller may read."""
    async with session.read() as tx:
        fabric = await store.find(tx, Kind.FABRIC, fabric_name)
        if not fabric or not (table := await store.find(tx, Kind.PHYSICAL_DATASET, name, fabric.id)):
            return None
        view = await served(tx, fabric.id, name)
        if not view or view.id != table.id or not await gate.allowed(tx, Privilege.READ, view.id, fabric.id):
            return None
        freshness = await _freshness(tx, view, await masters.find(tx, fabric.id, view.stream))
    return Answer(view.plan.columns, await asyncio.to_thread(_read, view, question), freshness)


async def _freshness(tx: Transaction, view: Served, master: masters.Master | None) -> Freshness:
    # A batch is stamped before it is acknowledged, so all that was acknowledged by then is in earlier ones.
    waiting = select(
        func.coalesce(func.min(batches.c.at), func.now()), func.coalesce(func.sum(batches.c.facts), 0)
    ).where(batches.c.master_id == (master and master.id), batches.c.number > view.through)
    ((since, facts),) = await tx.rows(waiting)
    return Freshness(since, int(facts), view.batch_at, view.error)


def _read(view: Served, question: Question) -> Rows:
    # Arrow and DuckDB would slow every start of the hub.
    from hub.streams.lookup.scanning import read_page

    return read_page(view.plan, view.files, question)
