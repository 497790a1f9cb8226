"""Hands a ready task to an agent, under a lease."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from sqlalchemy import Uuid, any_, exists, func, literal, select, update

from hub.db.metadata import AnyRow, AnySelect, among
from hub.entities import store
from hub.entities.session import Transaction
from hub.errors import Forbidden, NotFound, Unavailable
from hub.jobs import advancing, agents, clusters, compiling, queueing, routing, task_tokens
from hub.jobs import attempts as attempt_rows
from hub.jobs.agents import Agent
from hub.jobs.model import AttemptStatus
from hub.jobs.tables import attempts, tasks
from hub.metastore.fabrics import Fabrics
from hub.workflows.instructions import Assignment, Claim, Metastore

# For so long a task is kept for an agent that has its run's Spark going already.
HEAD_START = timedelta(milliseconds=50)
# Then any agent looks again, since a source or its agents may have changed.
_ROUTE_LASTS = timedelta(seconds=5)


@dataclass(frozen=True)
class Assigner:
    fabrics: Fabrics
    lease: timedelta

    async def undelivered(self, tx: Transaction, agent: Agent, claim: Claim) -> Assignment | None:
        """One whose answer never reached the agent."""
        own = select(attempts).filter_by(instance=claim.instance, agent_id=agent.id, ended_at=None)
        if (found := await tx.row(own.where(~among(attempts.c.lease, claim.leases)).limit(1))) is None:
            return None
        run = await advancing.lock(tx, found.run_id)
        attempt = await tx.row(own.filter_by(id=found.id))
        return await self._assignment(tx, run, attempt) if attempt else None

    async def candidate(self, tx: Transaction, agent: Agent, claim: Claim) -> AnyRow | None:
        """One at a time, so that several agents share what turns up together."""
        of_run = exists().where(attempts.c.run_id == tasks.c.run_id, attempts.c.instance.is_not(None))
        is_open_to_it = (
            of_run.where(attempts.c.instance == claim.instance)
            | ~of_run
            | (tasks.c.ready_at <= func.clock_timestamp() - HEAD_START)
        )
        ready = self._ready(agent, claim).where(is_open_to_it)
        return await tx.row(ready.order_by(tasks.c.ready_at, tasks.c.run_id, tasks.c.position).limit(1))

    async def take(self, tx: Transaction, agent: Agent, claim: Claim, found: AnyRow) -> Assignment | None:
        """None if another took it first, or if it can no longer run."""
        run_id, task = found
        run = await advancing.lock(tx, run_id)
        if not await tx.row(self._ready(agent, claim).where(tasks.c.run_id == run_id, tasks.c.name == task)):
            return None
        work, fault = (await compiling.load(tx, run.digest)).task(task).work, None
        assert work
        try:
            reaching = await routing.agents_for(tx, run, work)
        except Unavailable as error:
            reaching, fault = None, str(error)
        if reaching is not None and agent.id not in reaching:
            kept = update(tasks).filter_by(run_id=run_id, name=task)
            await tx.run(kept.values(agent_ids=reaching, routed_at=func.clock_timestamp()))
            return None
        if fault:
            await _fail(tx, run, await attempt_rows.begin(tx, run, task), fault)
            return None
        holder = {"lease": uuid4(), "agent_id": agent.id, "instance": claim.instance}
        return await self._assignment(tx, run, await attempt_rows.begin(tx, run, task, **holder))

    def _ready(self, agent: Agent, claim: Claim) -> AnySelect:
        shares = agents.shares_hubs_user(agent, claim.host, claim.uid)
        may_be_its = (
            tasks.c.agent_ids.is_(None)
            | (literal(agent.id, Uuid) == any_(tasks.c.agent_ids))
            | (tasks.c.routed_at < func.clock_timestamp() - _ROUTE_LASTS)
        )
        return agents.ready_tasks(agent.fabric_id, shares_hubs_user=shares).where(may_be_its)

    async def _assignment(self, tx: Transaction, run: AnyRow, attempt: AnyRow) -> Assignment | None:
        job, fabric, user = [await store.get(tx, one) for one in (run.job_id, run.fabric_id, run.user_id)]
        compiled = await compiling.load(tx, run.digest)
        task = compiled.task(attempt.task)
        assert task.work
        try:
            await queueing.require_may_run_code(tx, fabric, user)
            cluster = await clusters.require(tx, fabric, task.cluster)
        except (Forbidden, NotFound) as error:
            await _fail(tx, run, attempt, str(error))
            return None
        await task_tokens.end(tx, [attempt.token_id] if attempt.token_id else [])
        until = run.now + self.lease
        token_id, token = await task_tokens.issue(tx, user.id, f"The task {task.name} of run {run.id}", until)
        await tx.run(update(attempts).filter_by(id=attempt.id).values(token_id=token_id, expires_at=until))
        earlier = select(attempts.c.application).filter_by(run_id=run.id, task=task.name)
        uri, certificate = await self.fabrics.way_in(tx, fabric.id)
        work = task.work
        if work.kind == "script":
            project = await store.get(tx, job.path[1])
            place = {"fabric": fabric.name, "job": f"{project.name}/{job.name}"}
            work = work.model_copy(update={"details": place})
        return Assignment(
            lease=attempt.lease,
            run=run.id,
            job=job.name,
            task=task.name,
            attempt=attempt.number,
            commit=run.commit,
            fabric=fabric.name,
            user_id=user.id,
            token=token,
            work=work,
            modules=compiled.modules if task.needs_modules else None,
            parameters=task.bound(compiled.bound(run.parameters, run.run_date)),
            database=run.database,
            timeout_seconds=task.timeout,
            metastore=Metastore(uri=uri, certificate=certificate),
            cluster=cluster,
            earlier_applications=list(filter(None, await tx.values(earlier.distinct()))),
        )


async def _fail(tx: Transaction, run: AnyRow, attempt: AnyRow, error: str) -> None:
    await attempt_rows.close(tx, run, attempt, AttemptStatus.FAILED, error)
    await advancing.settle(tx, run.id)
