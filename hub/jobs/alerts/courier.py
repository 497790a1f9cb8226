"""Empties the outbox. No transaction is open while a receiver answers."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hub.catalog.secrets import Secrets
from hub.db.database import Database
from hub.db.metadata import AnyRow
from hub.entities.session import THE_HUB, Session, Transaction
from hub.errors import Forbidden, HubError, LimitExceeded, NotFound, Unavailable
from hub.jobs.alerts import outbox, preparing, raising
from hub.jobs.alerts.model import AlertState

log = logging.getLogger(__name__)

_MOST_LINES = 100
_DRAIN_SECONDS = 3
# After any other error, an alert is tried again.
_ENDS_AS: dict[type[Exception], AlertState] = {
    Forbidden: AlertState.FAILED,
    NotFound: AlertState.DROPPED,
    LimitExceeded: AlertState.DROPPED,
}


class Courier:
    def __init__(self, database: Database, secrets: Secrets, public_url: str) -> None:
        self._session, self._secrets, self._public_url = Session(database, THE_HUB), secrets, public_url
        self._lines: dict[str, asyncio.Task[None]] = {}
        # A flood of alerts leaves most connections to the hub's callers.
        self._connections = asyncio.Semaphore(2)
        self._is_closing = False

    async def dispatch(self) -> None:
        """Starts work on each line that has an alert due, and waits for none."""
        await raising.raise_late(self._session.database)
        due = await outbox.due_lines(self._session.database)
        self._lines = {line: task for line, task in self._lines.items() if not task.done()}
        for line in due:
            if line not in self._lines and len(self._lines) < _MOST_LINES:
                self._lines[line] = asyncio.create_task(self._work(line))

    async def aclose(self) -> None:
        """What is on its way gets a moment to arrive, so that a restart does not repeat it."""
        self._is_closing = True
        if self._lines:
            await asyncio.wait(self._lines.values(), timeout=_DRAIN_SECONDS)
        for task in self._lines.values():
            task.cancel()
        await asyncio.gather(*self._lines.values(), return_exceptions=True)

    async def _work(self, line: str) -> None:
        try:
            while not self._is_closing and await self._try_next(line):
                pass
        except Unavailable as error:
            log.warning("%s", error)

    async def _try_next(self, line: str) -> bool:
        """Whether to go on. A line whose receiver is down gives its place to others."""
        async with self._write() as tx:
            alert = await outbox.claim(tx, line)
        if alert is None:
            return False
        try:
            await self._deliver(alert)
        except Exception as error:
            if not isinstance(error, HubError):
                log.exception("Alert %s could not be sent.", alert.id)
            cause = str(error) if isinstance(error, HubError) else "The hub failed. Its log has the cause."
            async with self._write() as tx:
                if state := _ENDS_AS.get(type(error)):
                    await outbox.settle(tx, alert, state, cause)
                else:
                    await outbox.put_off(tx, alert, cause)
            return state is not None
        return True

    async def _deliver(self, alert: AnyRow) -> None:
        async with self._write() as tx:
            if await outbox.forget_if_hidden(tx, alert):
                return
            send = await preparing.prepare(tx, alert, self._secrets, self._public_url)
        sending = asyncio.ensure_future(send())
        try:
            while not (await asyncio.wait([sending], timeout=outbox.LEASE.total_seconds() / 3))[0]:
                async with self._write() as tx:
                    await outbox.renew(tx, alert)
            sending.result()
        finally:
            sending.cancel()
        async with self._write() as tx:
            await outbox.settle(tx, alert, AlertState.SENT)

    @asynccontextmanager
    async def _write(self) -> AsyncIterator[Transaction]:
        async with self._connections, self._session.write() as tx:
            yield tx
