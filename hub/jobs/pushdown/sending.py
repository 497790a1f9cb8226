"""The errands of push-down: a working tree's workflow, and staging by the agent that reaches a table."""

from hub.entities.session import Transaction
from hub.errors import NotFound, RunFailed, from_code
from hub.jobs.asker import Asker
from hub.jobs.errands import ending, reading, sending
from hub.metastore import lookup
from hub.sources import managing, routing
from hub.workflows.instructions import Work
from hub.workflows.plans import work_of
from hub.workflows.pushdown.instructions import OfErrand, PlatformPlan, Staging

_STAGING = "staging"


async def send_workflow(tx: Transaction, fabric_name: str, given: PlatformPlan) -> int:
    fabric = await sending.require_fabric(tx, fabric_name)
    platform = await managing.require_usable(tx, given.platform)
    agents = await routing.agents_for_sources(tx, fabric.id, [platform.id])
    return await sending.send(
        tx, fabric, work_of(given.plan), is_code=True, agents=agents, parameters=given.parameters
    )


async def send_staging(asker: Asker, staging: Staging) -> int:
    """It runs with the asker's rights, and its details are forgotten when it ends."""
    async with asker.session.write() as tx:
        await lookup.table(asker.metastore, tx, staging.table)
        errand = await sending.send(
            tx,
            asker.fabric,
            Work(kind=_STAGING, text=staging.table, details=staging.model_dump(mode="json")),
            is_code=True,
            agents=await routing.agents_for_tables(tx, asker.fabric.id, [staging.table]),
            timeout_seconds=None,
            is_vouched=asker.is_vouched and asker.may_run_code,
        )
    asker.controller.nudge()
    return errand


async def has_succeeded(asker: Asker, asked: OfErrand) -> bool:
    """Its failure is raised."""
    errand = await reading.wait(asker.controller, asker.session, str(asked.id), asked.seconds)
    if errand is None or errand.kind != _STAGING:
        raise NotFound(f"There is no staging errand {asked.id} of yours.")
    if errand.error:
        message = f"The agent that reaches {errand.work['text']} failed. {errand.error}"
        raise from_code(errand.error_code or RunFailed.code, message)
    return errand.ended_at is not None


async def cancel(asker: Asker, asked: OfErrand) -> None:
    if not await has_succeeded(asker, asked):
        async with asker.session.write() as tx:
            await ending.cancel(tx, asked.id)
        asker.controller.nudge()
