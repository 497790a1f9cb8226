"""Keeps a run of the speed job going for each stream and user with views, until someone stops it."""

from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, case, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from hub.db.metadata import AnyRow
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Session, Transaction
from hub.entities.store import Entity
from hub.errors import NotFound
from hub.jobs import advancing, queueing
from hub.jobs.model import Cause, RunStatus
from hub.jobs.tables import runs
from hub.streams.layers.tables import speed_layers, views
from hub.workflows.layout import job_file
from hub.workflows.streams.layer_jobs import Layer, job_name

_LONGEST_BACK_OFF = 300
# A run that fails after this long is started again as quickly as the first.
_SOUND_AFTER = timedelta(minutes=15)
_L = speed_layers.c
_CANCELLED = (runs.c.status == RunStatus.CANCELLED) | (runs.c.ending_as == RunStatus.CANCELLED)


def back_off(failures: ColumnElement[int]) -> ColumnElement[Any]:
    seconds = func.least(func.power(2, func.least(failures, 20)), _LONGEST_BACK_OFF)
    return func.make_interval(0, 0, 0, 0, 0, 0, seconds)


async def job_of(tx: Transaction, project_id: UUID, stream: str, layer: Layer) -> Entity:
    name = job_name(stream, layer)
    if job := await store.find(tx, Kind.JOB, name, project_id):
        return job
    raise NotFound(
        f"The project of {stream} has no {job_file(name)}. Bring it back, or define the view again."
    )


async def take_turn(tx: Transaction, fabric_id: UUID, stream: str) -> None:
    """Before any other lock, for whoever starts or stops a stream's speed layers."""
    await tx.run(
        select(views.c.id).filter_by(fabric_id=fabric_id, stream=stream).order_by("id").with_for_update()
    )


async def follow(tx: Transaction, fabric_id: UUID, stream: str) -> None:
    """Starts and cancels runs to fit the views' users. The caller has taken its turn."""
    here = {"fabric_id": fabric_id, "stream": stream}
    wanted = {view.user_id: view for view in await tx.rows(select(views).filter_by(**here)) if view.user_id}
    for layer in await tx.rows(select(speed_layers).filter_by(**here).order_by(_L.run_id)):
        run = await advancing.lock(tx, layer.run_id)
        if layer.user_id not in wanted:
            await tx.run(delete(speed_layers).filter_by(**here, user_id=layer.user_id))
            why = f"User '{tx.caller.name}' stopped its views."
            await advancing.settle(tx, *await advancing.stop(tx, run, RunStatus.CANCELLED, why))
        elif not (layer.user_id == tx.caller.user_id and run.ended_at):
            del wanted[layer.user_id]
    for user_id, view in wanted.items():
        run_id = await _enqueue(
            tx, (await job_of(tx, view.project_id, stream, "speed")).id, view, Cause.MANUAL
        )
        started = insert(speed_layers).values(**here, user_id=user_id, run_id=run_id, failures=0)
        await tx.run(
            started.on_conflict_do_update(speed_layers.primary_key, set_={"run_id": run_id, "failures": 0})
        )


async def heed_cancels(tx: Transaction, fabric_id: UUID, stream: str) -> None:
    """A cancel stops the views that the run served. The caller has taken its turn."""
    here = {"fabric_id": fabric_id, "stream": stream}
    cancelled = (
        delete(speed_layers).filter_by(**here).where(exists().where(runs.c.id == _L.run_id, _CANCELLED))
    )
    for user_id in await tx.values(cancelled.returning(_L.user_id)):
        await tx.run(update(views).filter_by(**here, user_id=user_id).values(user_id=None))


async def restart_due(session: Session) -> bool:
    """Whether any run was queued."""
    if not await session.database.fetch(f"SELECT FROM {speed_layers.name} LIMIT 1"):
        return False
    failures = case((runs.c.ended_at - runs.c.started_at > _SOUND_AFTER, 0), else_=_L.failures)
    are_due = (
        select(speed_layers, runs.c.job_id, failures.label("in_a_row"))
        .join_from(speed_layers, runs, runs.c.id == _L.run_id)
        .where(_CANCELLED | (runs.c.ended_at + back_off(failures) <= func.now()))
    )
    async with session.read() as tx:
        due = await tx.rows(are_due)
    for seen in due:
        own = (_L.fabric_id == seen.fabric_id, _L.stream == seen.stream, _L.user_id == seen.user_id)
        async with session.write() as tx:
            await take_turn(tx, seen.fabric_id, seen.stream)
            await heed_cancels(tx, seen.fabric_id, seen.stream)
            if layer := await tx.row(are_due.where(*own).with_for_update(of=speed_layers)):
                run_id = await _enqueue(tx, layer.job_id, layer, Cause.RESTART)
                await tx.run(
                    update(speed_layers).where(*own).values(run_id=run_id, failures=layer.in_a_row + 1)
                )
    return bool(due)


async def _enqueue(tx: Transaction, job_id: UUID, of: AnyRow, cause: Cause) -> int:
    request = queueing.Request(job_id, of.fabric_id, of.user_id, cause, datetime.now(UTC).date())
    return (await queueing.enqueue(tx, [request]))[0]
