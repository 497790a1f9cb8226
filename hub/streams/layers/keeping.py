"""Starting, stopping, recomputing and removing a view on a fabric."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import delete, func, insert, select, update

from hub.db.metadata import AnyRow, among
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.errors import AlreadyExists, Conflict
from hub.jobs import control, queueing
from hub.jobs.controller import Controller
from hub.lineage.protection import require_harmless
from hub.metastore import datasets, lookup
from hub.metastore.context import Metastore
from hub.metastore.description import columns_of
from hub.sources.registering import have_database
from hub.streams.layers import clearing, finding, generations, serving, supervising
from hub.streams.layers.tables import generations as generation_rows
from hub.streams.layers.tables import segments, views


async def start_view(controller: Controller, ms: Metastore, project_id: UUID, stream: str, view: str) -> None:
    """Serves it as it is defined on the fabric, and starts its speed layer. It may be repeated.

    One that is there keeps its old definition until a batch has recomputed it.
    """
    async with ms.session.read() as tx:
        master = await finding.readable_master(ms, tx, stream)
        await _require_may_run(ms, tx, project_id, stream)
    defined = await generations.defined(controller, ms, master, view)
    await have_database(ms, database_name := view.partition(".")[0])
    async with ms.change() as (tx, files):
        database = await lookup.database(ms, tx, database_name, "exclusive")  # Two who find none take turns.
        if old := await tx.row(select(views).filter_by(fabric_id=ms.fabric_id, name=view)):
            await finding.view_to_change(ms, tx, view)
            if old.stream != stream:
                raise Conflict(f"On this fabric {view} is a view of {old.stream}. Remove it first.")
            await tx.run(update(views).filter_by(id=old.id).values(project_id=project_id))
        elif await store.find(tx, Kind.PHYSICAL_DATASET, view, ms.fabric_id):
            raise AlreadyExists(f"The table {view} exists, and is no stream's view. Choose another name.")
        else:
            entity = await datasets.attach(tx, ms.fabric_id, database.schema, view)
            row = {"id": entity.id, "fabric_id": ms.fabric_id, "name": view, "stream": stream}
            await tx.run(insert(views).values(**row, project_id=project_id))
            await serving.add_view(tx, entity, await generations.add(tx, files, entity, defined, "served"))
    await start(controller, ms, view, takes_over=False)


async def start(controller: Controller, ms: Metastore, name: str, *, takes_over: bool = True) -> list[str]:
    """The speed layer of a view, or of all of a stream's. It runs with the caller's rights."""
    async with ms.session.write() as tx:
        found = await _views_to_change(ms, tx, name)
        await finding.readable_master(ms, tx, found[0].stream)
        await _require_may_run(ms, tx, found[0].project_id, found[0].stream)
        taken = [view for view in found if takes_over or view.user_id is None]
        await _assign(tx, taken, tx.caller.user_id)
        await supervising.follow(tx, ms.fabric_id, found[0].stream)
    controller.nudge()
    return [view.name for view in found]


async def stop(controller: Controller, ms: Metastore, name: str) -> list[str]:
    """The views stay as they are, and batches still recompute them."""
    async with ms.session.write() as tx:
        await _assign(tx, found := await _views_to_change(ms, tx, name), None)
        await supervising.follow(tx, ms.fabric_id, found[0].stream)
    controller.nudge()
    return [view.name for view in found]


async def start_batch(controller: Controller, ms: Metastore, name: str, *, full: bool) -> int:
    async with ms.session.read() as tx:
        for view in (found := await finding.views_named(ms, tx, name)):
            await finding.require_writable(ms, tx, view)
        await finding.readable_master(ms, tx, stream := found[0].stream)
        job = await supervising.job_of(tx, found[0].project_id, stream, "batch")
        fabric = await store.get(tx, ms.fabric_id)
    parameters = {"view": "" if name.lower() == stream else name.lower(), "full": str(full).lower()}
    return await control.start(controller, ms.session, str(job.id), fabric.name, parameters, None, None)


async def remove_view(controller: Controller, ms: Metastore, view: str) -> None:
    """From the fabric, with its files. Its definition stays in Git."""
    async with ms.change() as (tx, _):
        await _views_to_change(ms, tx, view)
        old = await finding.view_to_change(ms, tx, view)
        table = await lookup.held_table(tx, old.id)
        await require_harmless(tx, table.entity, columns_of(table.hive), None)
        await tx.run(delete(views).filter_by(id=old.id))
        await supervising.follow(tx, ms.fabric_id, old.stream)
        long_ago = func.now() - clearing.KEPT
        for generation in await tx.rows(select(generation_rows).filter_by(view_id=old.id)):
            await generations.retire(tx, generation.id)
            await serving.drop(tx, generation.table_id)
            # What is being written keeps its row for the usual time, since its folder may yet appear.
            published = (
                update(segments).filter_by(generation_id=generation.id).where(segments.c.files.is_not(None))
            )
            await tx.run(published.values(since=long_ago))
        await tx.run(update(generation_rows).filter_by(view_id=old.id).values(retired_at=long_ago))
        await serving.drop(tx, old.id)
    controller.nudge()


async def _views_to_change(ms: Metastore, tx: Transaction, name: str) -> Sequence[AnyRow]:
    stream = (await finding.views_named(ms, tx, name))[0].stream
    await supervising.take_turn(tx, ms.fabric_id, stream)
    await supervising.heed_cancels(tx, ms.fabric_id, stream)
    for view in (found := await finding.views_named(ms, tx, name)):
        await finding.require_writable(ms, tx, view)
    return found


async def _assign(tx: Transaction, found: Sequence[AnyRow], user_id: UUID | None) -> None:
    those = update(views).where(among(views.c.id, [view.id for view in found]))
    await tx.run(those.values(user_id=user_id, failures=0, error=None, retry_at=None))


async def _require_may_run(ms: Metastore, tx: Transaction, project_id: UUID, stream: str) -> None:
    job = await supervising.job_of(tx, project_id, stream, "speed")
    await queueing.require_may_run(tx, job, await store.get(tx, ms.fabric_id))
