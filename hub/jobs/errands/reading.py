"""Finding errands, and waiting for one. An errand is its sender's to see, and the hub's admins'."""

import re
import time

from sqlalchemy import exists, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.metadata import AnyRow, AnySelect
from hub.entities.session import Session, Transaction
from hub.entities.store import HUB_ID
from hub.entities.tables import entities
from hub.errors import Invalid, NotFound, quoted
from hub.jobs.controller import Controller
from hub.jobs.errands.tables import errands

LONGEST_WAIT = 60
# What this hub does itself ends a wait at once. Another hub's doing is found by this.
_POLL_SECONDS = 0.1


def visible(tx: Transaction) -> AnySelect:
    is_admin = exists().where(entities.c.id == HUB_ID, gate.permits(tx.caller.user_id, Privilege.ADMIN))
    return select(errands).where((errands.c.user_id == tx.caller.user_id) | is_admin)


async def find(tx: Transaction, reference: str) -> AnyRow | None:
    if not re.fullmatch("[0-9]{1,18}", reference):
        return None
    return await tx.row(visible(tx).where(errands.c.id == int(reference)))


async def require(tx: Transaction, reference: str) -> AnyRow:
    if errand := await find(tx, reference):
        return errand
    raise NotFound(f"There is no errand {quoted(reference)} of yours. One is kept for a day after it ends.")


def check_wait(seconds: float) -> None:
    if not 0 <= seconds <= LONGEST_WAIT:
        raise Invalid(f"A wait lasts from 0 to {LONGEST_WAIT} seconds. Ask again for longer.")


async def wait(controller: Controller, session: Session, reference: str, seconds: float) -> AnyRow | None:
    """As it is when it has ended, or after that long."""
    check_wait(seconds)
    deadline = time.monotonic() + seconds
    while True:
        news = controller.next_news()
        async with session.read() as tx:
            errand = await find(tx, reference)
        if (
            not errand
            or errand.ended_at
            or controller.is_stopping
            or (left := deadline - time.monotonic()) <= 0
        ):
            return errand
        await news(min(_POLL_SECONDS, left))
