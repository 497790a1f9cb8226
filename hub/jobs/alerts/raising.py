"""Fills the outbox, in the transaction that ends a run or loses an attempt: so once, whatever crashes."""

from collections.abc import Sequence

from hub.db.database import Database
from hub.entities.session import THE_HUB, Change, Session, Transaction
from hub.jobs.alerts.model import AlertTrigger
from hub.jobs.model import RunStatus

_ENDINGS = {RunStatus.FAILED: AlertTrigger.JOB_FAILED, RunStatus.SUCCEEDED: AlertTrigger.JOB_COMPLETED}
_BATCH = 1000

_COVERS = """
    s.subject_id IN (r.job_id, r.schedule_id) AND coalesce(s.fabric_id = r.fabric_id, true)
    AND s.removed_at IS NULL
"""
_INSERT = """
    INSERT INTO alerts (subscription_id, user_id, line, run_id, run_status, task, error)
    SELECT s.id, s.user_id, s.line, r.id, r.status
"""
_RAISE = f"""
    {_INSERT}, coalesce(event.task, r.failed_task), left(coalesce(lost.error, r.error), 10000)
    FROM unnest($1::bigint[], $2::text[], $3::text[]) AS event(run_id, trigger, task)
    JOIN runs r ON r.id = event.run_id
    JOIN alert_subscriptions s ON s.trigger = event.trigger AND {_COVERS}
    LEFT JOIN LATERAL (
        SELECT error FROM attempts WHERE run_id = r.id AND task = event.task AND status = 'lost'
        ORDER BY number DESC LIMIT 1
    ) lost ON true
"""
# A backfill's slot is long past, so its time counts from when it was queued.
_WATCH = f"""
    INSERT INTO alert_deadlines (subscription_id, run_id, due_at)
    SELECT s.id, r.id, coalesce(CASE WHEN r.cause = 'schedule' THEN r.slot END, r.queued_at)
                       + s.late_after_seconds * interval '1 second'
    FROM runs r JOIN alert_subscriptions s ON s.trigger = '{AlertTrigger.JOB_LATE}' AND {_COVERS}
    WHERE {{}} ON CONFLICT DO NOTHING
"""
_RAISE_LATE = f"""
    WITH due AS (
        DELETE FROM alert_deadlines WHERE (subscription_id, run_id) IN (
            SELECT subscription_id, run_id FROM alert_deadlines WHERE due_at <= now()
            ORDER BY due_at LIMIT {_BATCH} FOR UPDATE SKIP LOCKED
        ) RETURNING *
    ), raised AS (
        {_INSERT}, coalesce(r.failed_task, open.name), left(coalesce(r.error, last.error), 10000)
        FROM due
        JOIN runs r ON r.id = due.run_id
        JOIN alert_subscriptions s ON s.id = due.subscription_id AND s.removed_at IS NULL
        LEFT JOIN LATERAL (
            SELECT name FROM run_tasks WHERE run_id = r.id AND status IN ('ready', 'running')
            ORDER BY position LIMIT 1
        ) open ON true
        LEFT JOIN LATERAL (
            SELECT error FROM attempts WHERE run_id = r.id AND task = open.name AND error IS NOT NULL
            ORDER BY number DESC LIMIT 1
        ) last ON true
        WHERE (r.status IN ('succeeded', 'cancelled') AND r.ended_at <= due.due_at) IS NOT TRUE
        AND NOT EXISTS (SELECT FROM alerts WHERE subscription_id = s.id AND run_id = r.id)
    )
    SELECT count(*) FROM due
"""


async def follow(tx: Transaction, changes: Sequence[Change]) -> None:
    queued, events = [], []
    for change in changes:
        if change.action == "run_queued":
            queued.append(change.data["run"])
        elif change.action == "run_ended" and change.data["status"] in _ENDINGS:
            events.append((change.data["run"], _ENDINGS[change.data["status"]], None))
        elif change.action == "attempt_lost":
            events.append((change.data["run"], AlertTrigger.AGENT_LOST, change.data["task"]))
    if queued:
        await tx.fetch(_WATCH.format("r.id = ANY($1)"), queued)
    if events:
        await tx.fetch(_RAISE, *zip(*events, strict=True))


async def watch_open_runs(tx: Transaction, subscription_id: int) -> None:
    await tx.fetch(_WATCH.format("s.id = $1 AND r.ended_at IS NULL"), subscription_id)


async def raise_late(database: Database) -> None:
    """A run is judged by when it ended, so a deadline that passed while no hub ran still counts."""
    while await database.fetch("SELECT FROM alert_deadlines WHERE due_at <= now() LIMIT 1"):
        async with Session(database, THE_HUB).write() as tx:
            if (await tx.fetch(_RAISE_LATE))[0][0] < _BATCH:
                return
