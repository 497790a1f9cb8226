"""Sending an errand, and who may."""

from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from sqlalchemy import exists, func, insert, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.access.tables import grants
from hub.catalog import entities as catalog
from hub.entities import store
from hub.entities.kinds import HIVE_NAME, Kind
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID, Entity
from hub.entities.tables import entities
from hub.errors import Forbidden, LimitExceeded
from hub.jobs import clusters, queueing
from hub.jobs.agents import has_own_agent
from hub.jobs.errands.tables import errands
from hub.jobs.model import RunStatus
from hub.workflows.instructions import Typed, Work

MOST_OPEN = 50
USUAL_TIMEOUT = 6 * 3600

ONLY_FOR_ADMINS = (
    "An agent that shares the hub's OS user, as the built-in one does, runs code only for an admin, "
    "and of a project's only what an admin has pushed to its default branch or deployed. "
    "Have an admin do this, or start an agent as another OS user."
)


async def require_fabric(tx: Transaction, name: str) -> Entity:
    """A grant on a table there is enough to name a fabric, as it is to use its metastore."""
    if fabric := await store.find(tx, Kind.FABRIC, name):
        on_tables = exists().where(
            gate.held_by(tx.caller.user_id),
            grants.c.entity_id == entities.c.id,
            entities.c.kind.in_([Kind.SCHEMA, Kind.DATASET, Kind.PHYSICAL_DATASET]),
            func.coalesce(grants.c.fabric_id, entities.c.fabric_id, fabric.id) == fabric.id,
        )
        if await tx.value(select(on_tables)) or await gate.held(tx, tuple(Privilege), fabric.id):
            return fabric
    return await catalog.require_named(tx, Kind.FABRIC, name)


async def send(
    tx: Transaction,
    fabric: Entity,
    work: Work,
    *,
    is_code: bool,
    agents: Collection[UUID] | None = None,
    database: str | None = None,
    parameters: Mapping[str, Typed] | None = None,
    cluster: str | None = None,
    timeout_seconds: float | None = USUAL_TIMEOUT,
    is_vouched: bool = False,
    unvouched: Sequence[str] = (),
) -> int:
    """With the caller's rights, for one of `agents` or else any. Nudge the controller after the commit.

    Work that is not code must itself keep within its sender's grants. `is_vouched` is for an errand
    that an admin's code sends on another's behalf. `unvouched` are the files in it that anyone may have
    written, for which an admin's sending it does not vouch.
    """
    if database is not None:
        HIVE_NAME.check(database, "schema")
    await clusters.require(tx, fabric, cluster)
    is_vouched = not unvouched and (is_vouched or await gate.allowed(tx, Privilege.ADMIN, HUB_ID))
    if is_code:
        await queueing.require_may_run_code(tx, fabric)
        if not is_vouched and not await tx.value(select(has_own_agent(fabric.id))):
            which = f", and no admin has vouched for {unvouched[0]}" if unvouched else ""
            raise Forbidden(f"The {fabric} has no agent of its own{which}. {ONLY_FOR_ADMINS}")
    still_open = select(func.count()).select_from(errands).filter_by(user_id=tx.caller.user_id, ended_at=None)
    if await tx.value(still_open) >= MOST_OPEN:
        raise LimitExceeded(f"A user has at most {MOST_OPEN} open errands. Wait for one, or cancel it.")
    new = insert(errands).values(
        fabric_id=fabric.id,
        user_id=tx.caller.user_id,
        kind=work.kind,
        work=work.model_dump(mode="json"),
        parameters={name: typed.model_dump() for name, typed in (parameters or {}).items()},
        database=database,
        cluster=cluster,
        timeout_seconds=timeout_seconds,
        agent_ids=None if agents is None else list(agents),
        is_code=is_code,
        is_vouched=is_vouched,
        status=RunStatus.QUEUED,
    )
    errand_id: int = await tx.value(new.returning(errands.c.id))
    tx.record("errand_sent", fabric.id, {"errand": errand_id, "kind": work.kind})
    return errand_id
