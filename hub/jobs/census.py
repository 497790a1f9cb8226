"""How much work the hub holds, for its metrics. Each count reads an index of what is still open."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from hub.db.metadata import AnySelect
from hub.entities.session import Transaction
from hub.entities.tables import entities, is_still_live
from hub.jobs.agents import IS_CONNECTED
from hub.jobs.alerts.model import AlertState
from hub.jobs.alerts.tables import alerts
from hub.jobs.errands.tables import errands
from hub.jobs.model import RunStatus, TaskStatus
from hub.jobs.schedules.tables import schedules
from hub.jobs.tables import agent_tokens, runs, tasks

_OPEN = (RunStatus.QUEUED, RunStatus.RUNNING)
_RECENT = timedelta(days=1)


class Census(NamedTuple):
    runs: dict[str, int]
    errands: dict[str, int]
    agents: dict[str, int]
    alerts: dict[str, int]
    queued_tasks: int
    queue_wait_seconds: float
    schedule_lag_seconds: float


async def take(tx: Transaction) -> Census:
    async def counted(statement: AnySelect, *always: str) -> dict[str, int]:
        rows = await tx.rows(statement.add_columns(func.count()).group_by(*statement.selected_columns))
        return dict.fromkeys(always, 0) | {row[0]: row[1] for row in rows}

    is_queued = (tasks.c.status == TaskStatus.READY) & (tasks.c.ready_at <= func.now())
    ((queued, wait),) = await tx.rows(select(func.count(), _age(tasks.c.ready_at)).where(is_queued))
    lag = await tx.value(select(_age(schedules.c.next_at)).where(schedules.c.next_at <= func.now()))
    registered = agent_tokens.join(entities, entities.c.id == agent_tokens.c.agent_id)
    connected = await tx.values(select(IS_CONNECTED).select_from(registered).where(is_still_live()))
    return Census(
        runs=await counted(select(runs.c.status).where(runs.c.ended_at.is_(None)), *_OPEN),
        errands=await counted(select(errands.c.status).where(errands.c.ended_at.is_(None)), *_OPEN),
        agents={"connected": connected.count(True), "silent": connected.count(False)},
        alerts=await counted(
            select(alerts.c.state).where(alerts.c.raised_at > func.now() - _RECENT), *AlertState
        ),
        queued_tasks=queued,
        queue_wait_seconds=float(wait),
        schedule_lag_seconds=float(lag),
    )


def _age(moment: ColumnElement[datetime]) -> ColumnElement[int]:
    return func.coalesce(func.extract("epoch", func.now() - func.min(moment)), 0)
