"""The outbox's rows: who sees them, whose turn it is, and what became of each try."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, delete, exists, func, insert, select, update

from hub.catalog.tables import secret_values
from hub.db.batches import delete_in_batches
from hub.db.database import Database
from hub.db.metadata import AnyRow, AnySelect
from hub.entities import store
from hub.entities.session import Transaction
from hub.errors import Forbidden, LimitExceeded
from hub.jobs import reading
from hub.jobs.alerts import subscribing
from hub.jobs.alerts.model import AlertState
from hub.jobs.alerts.tables import alerts, deadlines, subscriptions
from hub.jobs.tables import runs

HOURLY_OF_A_SUBSCRIPTION = 100
HOURLY_OF_A_USER = 1000
HOURLY_TESTS = 20
LEASE = timedelta(seconds=15)
# With waits that double from 2 seconds up to this, the tries take about a day.
_LONGEST_WAIT = timedelta(minutes=15)
_MOST_TRIES = 105
_KEPT = timedelta(days=30)
_AN_HOUR_AGO = func.now() - timedelta(hours=1)


def readable(
    tx: Transaction, subscription_id: int | None = None, state: AlertState | None = None
) -> AnySelect:
    assert tx.caller.user_id
    statement = select(alerts).where(subscribing.is_callers(tx, alerts.c.user_id), _is_for(tx.caller.user_id))
    if subscription_id is not None:
        statement = statement.where(alerts.c.subscription_id == subscription_id)
    return statement.where(alerts.c.state == state) if state else statement


async def find(tx: Transaction, alert_id: int) -> AnyRow | None:
    return await tx.row(readable(tx).where(alerts.c.id == alert_id))


async def add_test(tx: Transaction, subscription_id: int) -> AnyRow:
    subscription = await subscribing.require(tx, subscription_id)
    if not subscription.is_callers:
        raise Forbidden("Only its subscriber and the hub's admins may test a subscription. Make your own.")
    await store.lock(tx, subscription.user_id)
    recent = (alerts.c.user_id == subscription.user_id) & (alerts.c.raised_at > _AN_HOUR_AGO)
    if await tx.value(select(func.count()).where(recent, alerts.c.run_id.is_(None))) >= HOURLY_TESTS:
        raise LimitExceeded(f"A user gets at most {HOURLY_TESTS} test alerts in an hour. Try again later.")
    values = {"subscription_id": subscription.id, "user_id": subscription.user_id, "line": subscription.line}
    return (await tx.rows(insert(alerts).values(values).returning(alerts)))[0]


async def due_lines(database: Database) -> list[str]:
    """Those that have waited longest come first."""
    due = "SELECT line FROM alerts WHERE next_try_at <= now() GROUP BY line ORDER BY min(next_try_at)"
    return [line for (line,) in await database.fetch(due)]


async def claim(tx: Transaction, line: str) -> AnyRow | None:
    """The line's next alert, under a lease. Its number of tries tells this claim from a later one."""
    due = select(alerts.c.id).where(alerts.c.line == line, alerts.c.next_try_at <= func.now())
    first = due.order_by(alerts.c.next_try_at, alerts.c.id).limit(1).with_for_update(skip_locked=True)
    statement = update(alerts).where(alerts.c.id == first.scalar_subquery()).returning(alerts)
    return await tx.row(statement.values(tries=alerts.c.tries + 1, next_try_at=func.now() + LEASE))


async def forget_if_hidden(tx: Transaction, alert: AnyRow) -> bool:
    """Even a dropped alert would tell of a run that its subscriber may not read."""
    statement = delete(alerts).where(alerts.c.id == alert.id, ~_is_for(alert.user_id))
    return await tx.row(statement.returning(alerts.c.id)) is not None


async def admit(tx: Transaction, alert: AnyRow) -> bool:
    """Counts an alert against the hourly limits, once, and says whether it reaches one."""
    await store.lock(tx, alert.user_id)
    counts = select(func.count(), func.count().filter(alerts.c.subscription_id == alert.subscription_id))
    others = (alerts.c.user_id == alert.user_id) & (alerts.c.id != alert.id)
    ((of_user, of_subscription),) = await tx.rows(counts.where(others, alerts.c.admitted_at > _AN_HOUR_AGO))
    room: int = min(HOURLY_OF_A_USER - of_user, HOURLY_OF_A_SUBSCRIPTION - of_subscription)
    if alert.admitted_at is None:
        if room < 1:
            raise LimitExceeded(
                f"In an hour a subscription sends at most {HOURLY_OF_A_SUBSCRIPTION} alerts, and a user's "
                f"together {HOURLY_OF_A_USER}."
            )
        await _change(tx, alert, admitted_at=func.now())
    return room <= 1


async def renew(tx: Transaction, alert: AnyRow) -> None:
    await _change(tx, alert, next_try_at=func.now() + LEASE)


async def settle(tx: Transaction, alert: AnyRow, state: AlertState, error: str | None = None) -> None:
    sent_at = func.now() if state is AlertState.SENT else None
    await _change(
        tx, alert, state=state, next_try_at=None, sent_at=sent_at, last_error=error or alert.last_error
    )


async def put_off(tx: Transaction, alert: AnyRow, error: str) -> None:
    """A test is tried once, since someone waits for its result."""
    if alert.run_id is None or alert.tries >= _MOST_TRIES:
        await settle(tx, alert, AlertState.FAILED, error)
    else:
        wait = timedelta(seconds=min(2**alert.tries, _LONGEST_WAIT.total_seconds()))
        await _change(tx, alert, next_try_at=func.now() + wait, last_error=error)


async def forget_old(database: Database) -> None:
    """Alerts, and then the ended subscriptions that have none left."""
    long_ago = func.now() - _KEPT
    await delete_in_batches(database, alerts, alerts.c.raised_at < long_ago, alerts.c.next_try_at.is_(None))
    is_ended = subscriptions.c.removed_at < long_ago
    for table in (alerts, deadlines):
        is_ended &= ~exists().where(table.c.subscription_id == subscriptions.c.id)
    urls = select(subscriptions.c.url_id).where(is_ended)
    await delete_in_batches(database, secret_values, secret_values.c.id.in_(urls))
    has_url = exists().where(secret_values.c.id == subscriptions.c.url_id)
    await delete_in_batches(database, subscriptions, is_ended, ~has_url)


def _is_for(user_id: UUID) -> ColumnElement[bool]:
    return alerts.c.run_id.is_(None) | exists().where(runs.c.id == alerts.c.run_id, reading.visible(user_id))


async def _change(tx: Transaction, alert: AnyRow, **values: Any) -> None:
    await tx.run(update(alerts).where(alerts.c.id == alert.id, alerts.c.tries == alert.tries).values(values))
