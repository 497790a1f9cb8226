"""Jobs that run elsewhere and report what they read and write.

A job's lineage is that of its last completed run, with what runs still under way have added.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from enum import Enum
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import ColumnElement, delete, select, true
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.metadata import among
from hub.entities.kinds import Kind
from hub.entities.session import Session, Transaction
from hub.entities.store import HUB_ID, get
from hub.entities.tables import IS_LIVE, entities
from hub.errors import NotFound, quoted
from hub.lineage import store
from hub.lineage.graph import Graph
from hub.lineage.model import WHOLE, EdgeKind, Maker, MakerKind, Origin
from hub.lineage.recipes import StatedRecipe
from hub.lineage.tables import job_runs
from hub.lineage.upkeep import settle

_R = job_runs.c
# Runs that die report no end.
_MOST_OPEN_RUNS = 20


class Stage(Enum):
    UNDER_WAY = "under way"
    COMPLETE = "complete"
    FAILED = "failed"


class Observed(BaseModel):
    """What the events of one run have said so far. Datasets are given by id."""

    inputs: set[str] = set()
    outputs: set[str] = set()
    # The kind, source, source column, target and target column.
    columns: set[tuple[str, str, str, str, str]] = set()
    # What it reads that is no dataset here.
    strangers: set[str] = set()

    def plus(self, other: "Observed") -> "Observed":
        return Observed(**{name: values | getattr(other, name) for name, values in self})


async def require_reporter(tx: Transaction) -> None:
    """What a run has said so far is stored even if it names no dataset here, so that takes a grant."""
    if not await tx.value(select(gate.holds_anything(tx.caller.user_id))):
        raise gate.refusal(tx, Privilege.WRITE, "the job's outputs")


async def require_writer(tx: Transaction, dataset_id: UUID, fabric_id: UUID | None) -> None:
    """Whoever may write a dataset on some fabric may say how it is made."""
    may_write = gate.permits(tx.caller.user_id, Privilege.WRITE)
    forms = (entities.c.parent_id == dataset_id) & (entities.c.kind == Kind.PHYSICAL_DATASET) & IS_LIVE
    forms &= entities.c.fabric_id == fabric_id if fabric_id else true()
    if not await tx.row(
        select(entities.c.id).where((entities.c.id == dataset_id) | forms, may_write).limit(1)
    ):
        raise gate.refusal(tx, Privilege.WRITE, str(await get(tx, dataset_id)))


async def observe(
    tx: Transaction, job: str, run_id: str, stage: Stage, at: datetime, observed: Observed
) -> None:
    """The caller's right to write the outputs has been checked. Each user's jobs are their own."""
    assert tx.caller.user_id
    origin = Origin(MakerKind.OUTSIDE_JOB, tx.caller.user_id, job)
    await store.take_turn(tx)
    own = _R.maker_id == origin.id
    runs = {row.run_id: row for row in await tx.rows(select(job_runs).where(own))}
    earlier = runs.get(run_id)
    if earlier is None and any(row.is_complete and row.at > at for row in runs.values()):
        return  # It came late, and a newer run has spoken.
    observed = observed.plus(Observed(**earlier.observed)) if earlier else observed
    was_complete = bool(earlier and earlier.is_complete)
    is_complete = was_complete or stage is Stage.COMPLETE
    # A run that wrote nothing, as when it found no work, says nothing of what the job does.
    if (stage is Stage.FAILED and not was_complete) or (is_complete and not observed.outputs):
        await tx.run(delete(job_runs).where(own, _R.run_id == run_id))
    else:
        at = max(at, earlier.at) if earlier else at
        values = {"is_complete": is_complete, "at": at, "observed": observed.model_dump(mode="json")}
        row = insert(job_runs).values(
            maker_id=origin.id, run_id=run_id, user_id=origin.entity_id, job=job, **values
        )
        await tx.run(row.on_conflict_do_update(job_runs.primary_key, set_=values))
        await _forget_outdated(tx, own)
    graph = Graph(tx)
    await settle(graph, await makers_of_jobs(tx, [origin.id]))
    for output in sorted(observed.outputs) if graph.changed else ():
        tx.record("lineage_reported", UUID(output), {"job": job})


async def forget(session: Session, job: str) -> None:
    """The caller's own job of that name, or for an admin of the hub, everyone's."""
    async with session.write() as tx:
        is_admin = await gate.allowed(tx, Privilege.ADMIN, HUB_ID)
        await store.take_turn(tx)
        statement = delete(job_runs).where(_R.job == job, *[_R.user_id == tx.caller.user_id] * (not is_admin))
        rows = await tx.rows(statement.returning(_R.maker_id, _R.observed))
        if not rows:
            raise NotFound(f"You have reported no job {quoted(job)}. Name it as NAMESPACE/NAME.")
        for output in sorted({output for row in rows for output in row.observed["outputs"]}):
            tx.record("lineage_forgotten", UUID(output), {"job": job})
        await settle(Graph(tx), {row.maker_id: None for row in rows})


async def makers_of_jobs(tx: Transaction, maker_ids: Collection[UUID]) -> dict[UUID, Maker | None]:
    said, settled = defaultdict[Origin, list[Observed]](list), set[Origin]()
    for row in await tx.rows(select(job_runs).where(among(_R.maker_id, maker_ids)).order_by(_R.at.desc())):
        if (origin := Origin(MakerKind.OUTSIDE_JOB, row.user_id, row.job)) not in settled:
            said[origin].append(Observed(**row.observed))
            settled |= {origin} if row.is_complete else set()
    return dict.fromkeys(maker_ids) | {
        origin.id: Maker(origin, _stated(runs)) for origin, runs in said.items()
    }


async def _forget_outdated(tx: Transaction, own: ColumnElement[bool]) -> None:
    runs = await tx.rows(select(_R.run_id, _R.is_complete).where(own).order_by(_R.at.desc(), _R.run_id))
    last = next((number for number, run in enumerate(runs) if run.is_complete), len(runs))
    # One that began before the last completed run may still end after it, so it keeps what it has said.
    open_runs = [run.run_id for run in runs if not run.is_complete][:_MOST_OPEN_RUNS]
    kept = [*open_runs, *(run.run_id for run in runs[last : last + 1])]
    await tx.run(delete(job_runs).where(own, ~among(_R.run_id, kept)))


def _stated(runs: list[Observed]) -> StatedRecipe:
    edges, unresolved = set[tuple[str, str, str, str, str]](), defaultdict[str, set[str]](set)
    for run in runs:
        edges |= run.columns
        for target in run.outputs:
            detailed = {source for _, source, _, into, _ in run.columns if into == target}
            # An input that an output's column lineage leaves out may belong to another output.
            sources = detailed if detailed and len(run.outputs) > 1 else detailed | run.inputs
            edges |= {(EdgeKind.TABLE, source, WHOLE, target, WHOLE) for source in sources}
            edges |= {(EdgeKind.POSSIBLE, source, WHOLE, target, WHOLE) for source in sources - detailed}
            unresolved[target] |= {
                f"It is made from {name}, which is no dataset here." for name in run.strangers
            }
            unresolved[target] |= (
                {"Its job reported no column lineage."} if run.inputs and not detailed else set()
            )
    return StatedRecipe(
        edges=sorted(edges), unresolved={key: sorted(texts) for key, texts in unresolved.items()}
    )
