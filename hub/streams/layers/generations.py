"""A view's definitions. One is served, and a changed one is pending until it has come as far.

The caller holds the view's lock.
"""

import asyncio
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import func, insert, select, update

from hub.aspects.builtin.hive_metastore import Column
from hub.db.metadata import AnyRow
from hub.entities import store
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import NotFound
from hub.jobs.controller import Controller
from hub.lineage.protection import require_harmless
from hub.metastore.context import Metastore
from hub.metastore.file_work import FileWork
from hub.streams import establishing, in_force
from hub.streams.layers import serving
from hub.streams.layers.tables import generations, segments
from hub.streams.masters import Master
from hub.workflows.streams.definition import view_file
from hub.workflows.streams.view_plan import ViewPlan
from hub.workflows.streams.views import compile_view


class Defined(NamedTuple):
    sql: str
    plan: ViewPlan


class Open(NamedTuple):
    served: AnyRow
    pending: AnyRow | None

    @property
    def fed(self) -> AnyRow:
        """Once a new definition has its batch view, the old one stands still, so that it can be overtaken."""
        return self.pending if self.pending and self.pending.through else self.served


async def defined(controller: Controller, ms: Metastore, master: Master, view: str) -> Defined:
    """As of the commit deployed on the fabric."""
    async with ms.session.read() as tx:
        project_id = (await store.get(tx, master.stream_id)).path[1]
        stream = await in_force.definition_on(controller.projects, tx, project_id, ms.fabric_id, master.name)
    if stream is None or view not in stream.views:
        raise NotFound(
            f"The commit on this fabric has no {view_file(master.name, view)}. Deploy one that has, or "
            "remove the view."
        )
    await establishing.establish(ms, master.stream_id, stream)  # It may use a field that is new.
    sql = stream.views[view]
    return Defined(
        sql, await asyncio.to_thread(compile_view, sql, stream.name, stream.columns, stream.time_field)
    )


async def open_of(tx: Transaction, view_id: UUID) -> Open:
    found = await tx.rows(
        select(generations).filter_by(view_id=view_id).where(generations.c.state != "retired")
    )
    by_state = {row.state: row for row in found}
    return Open(by_state["served"], by_state.get("pending"))


async def add(tx: Transaction, files: FileWork, view: Entity, wanted: Defined, state: str) -> AnyRow:
    helper = await serving.add_helper(tx, files, view, wanted.plan)
    table = {"table_id": helper.id, "table_name": helper.layout.name, "location": helper.layout.location}
    row = {"view_id": view.id, "state": state, "sql": wanted.sql, "plan": wanted.plan.model_dump(), **table}
    return (await tx.rows(insert(generations).values(row).returning(generations)))[0]


async def matching(tx: Transaction, files: FileWork, view_id: UUID, wanted: Defined) -> AnyRow:
    """The generation with that meaning, made if need be. A pending one with another is given up."""
    served, pending = await open_of(tx, view_id)
    if pending and ViewPlan(**pending.plan).digest == wanted.plan.digest:
        return pending
    if pending:
        await retire(tx, pending.id)
    if (old := ViewPlan(**served.plan)).digest == wanted.plan.digest:
        return served
    view = await store.get(tx, view_id)
    before, after = ([Column(name=c.name, type=c.type) for c in one.columns] for one in (old, wanted.plan))
    await require_harmless(tx, view, before, after)
    return await add(tx, files, view, wanted, "pending")


async def swap_if_due(tx: Transaction, view_id: UUID) -> None:
    served, pending = await open_of(tx, view_id)
    if pending and pending.through >= served.through:
        await retire(tx, served.id)
        await tx.run(update(generations).filter_by(id=pending.id).values(state="served"))
        await serving.point_view(tx, pending)


async def retire(tx: Transaction, generation_id: int) -> None:
    """Its table keeps its partitions, for the queries that are under way."""
    await tx.run(
        update(generations).filter_by(id=generation_id).values(state="retired", retired_at=func.now())
    )
    own = update(segments).filter_by(generation_id=generation_id).where(segments.c.state != "retired")
    await tx.run(own.values(state="retired", since=func.now()))
