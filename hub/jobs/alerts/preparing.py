"""Readies a claimed alert, by the settings and grants of this moment."""

from collections.abc import Awaitable, Callable
from functools import partial
from uuid import UUID

from sqlalchemy import select

from hub.access.admin import LOCAL_ADMIN
from hub.aspects.builtin.mail_server import MailServer
from hub.catalog import entities as catalog
from hub.catalog import outbound
from hub.catalog.secrets import Secrets
from hub.db.metadata import AnyRow
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.errors import NotFound, Unavailable
from hub.jobs import reading
from hub.jobs.alerts import outbox, recipients, wording
from hub.jobs.alerts.model import AlertChannel, AlertTrigger
from hub.jobs.alerts.tables import subscriptions
from hub.jobs.tables import runs
from hub.outbound import mail, webhook

Send = Callable[[], Awaitable[None]]


async def prepare(tx: Transaction, alert: AnyRow, secrets: Secrets, public_url: str) -> Send:
    """What sends it, with no more need of the database."""
    (subscription,) = await tx.rows(select(subscriptions).where(subscriptions.c.id == alert.subscription_id))
    if subscription.removed_at or (await store.get(tx, alert.user_id)).deleted_at:
        raise NotFound("Its subscription was ended, or its subscriber deleted.")
    notice = await _notice(tx, alert, subscription, public_url)
    if subscription.channel == AlertChannel.WEBHOOK:
        url = await secrets.unseal(tx, subscription.url_id)
        await outbound.require_allowed(tx, url)
        return partial(webhook.post, url, wording.as_document(notice))
    settings = await recipients.require_mail_server(tx)
    address = await recipients.require_address(
        tx, settings, alert.user_id, subscription.target, is_vouched=subscription.is_vouched
    )
    password = await _password(tx, settings, secrets)
    server = mail.Server(
        settings.host, settings.port, settings.security, settings.authority, settings.username, password
    )
    return partial(mail.send, server, wording.as_mail(notice, settings.sender, address))


async def _notice(tx: Transaction, alert: AnyRow, subscription: AnyRow, public_url: str) -> wording.Notice:
    run = await tx.row(select(runs).where(runs.c.id == alert.run_id))
    subject = await store.get(tx, run.schedule_id or run.job_id if run else subscription.subject_id)
    fabric_id = (run or subscription).fabric_id
    named = await catalog.referenced(tx, {*subject.path, alert.user_id, fabric_id})
    _, project, job, *_ = (named[entity_id].name for entity_id in subject.path)
    is_at_limit = await outbox.admit(tx, alert)
    waiting = None
    if run and subscription.trigger == AlertTrigger.JOB_LATE:
        waiting = await reading.why_waiting(tx, run, named[run.fabric_id].name)
    return wording.Notice(
        key=alert.key,
        subscription_id=subscription.id,
        subscriber=named[alert.user_id].name,
        trigger=AlertTrigger(subscription.trigger),
        at=alert.raised_at,
        job=f"{project}/{job}",
        schedule=subject.name if subject.kind is Kind.SCHEDULE else None,
        fabric=fabric_id and named[fabric_id].name,
        run_id=alert.run_id,
        status=alert.run_status,
        task=alert.task,
        error=alert.error,
        url=alert.run_id and f"{public_url}/monitor/runs/{alert.run_id}",
        is_at_limit=is_at_limit,
        waiting=waiting,
        run_date=run.run_date.isoformat() if run else None,
    )


async def _password(tx: Transaction, settings: MailServer, secrets: Secrets) -> str:
    if settings.password_secret is None:
        return ""
    secret = await store.get(tx, UUID(settings.password_secret))
    if secret.deleted_at:
        raise Unavailable(
            "The secret with the mail server's password is deleted. An admin must name another."
        )
    # Only an admin of the hub can have named it, and any admin may use every secret.
    return await secrets.use(Transaction(tx.connection, LOCAL_ADMIN, is_writing=True), secret.name)
