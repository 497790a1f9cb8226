"""What admins do with another metastore: attach a fabric to it, import it, or export to it."""

import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import aclosing, asynccontextmanager, closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate
from hub.access.admin import LOCAL_ADMIN
from hub.access.gate import Privilege
from hub.aspects import store as aspect_store
from hub.aspects.builtin.storage import Storage
from hub.catalog import outbound
from hub.db.database import Database
from hub.db.metadata import AnyRow, among
from hub.entities import store
from hub.entities.session import Session, Transaction
from hub.entities.tables import IS_LIVE, entities
from hub.errors import Conflict, HubError, Invalid
from hub.files import locations
from hub.files.roots import Roots
from hub.metastore.context import Metastore
from hub.metastore.description import MANAGED, data_location
from hub.metastore.schema import attachments, copies
from hub.metastore.transfer.copying import Copy, Item, Outcome
from hub.metastore.transfer.local import LocalSide
from hub.metastore.transfer.remote import Remote, RemoteSide

_STEP_SECONDS = 3
_MOST_REPORTED = 10


@dataclass(frozen=True)
class Progress:
    items: list[Item]
    # Where to go on. None once all is done.
    cursor: str | None


async def transfer(
    ms: Metastore, remote: Remote, *, is_export: bool, is_dry_run: bool, after: str | None
) -> Progress:
    """Works for a few seconds. The hub keeps no state of it, so any hub can go on from the cursor."""
    items, deadline = [], time.monotonic() + _STEP_SECONDS
    async with (
        _copying(ms, remote, is_export=is_export, is_dry_run=is_dry_run) as copy,
        aclosing(copy.steps(after or "")) as steps,
    ):
        async for cursor, item in steps:
            items += [item] if item else []
            if time.monotonic() > deadline:
                return Progress(items, cursor)
    return Progress(items, None)


async def attach(ms: Metastore, remote: Remote, interval_seconds: int) -> None:
    if interval_seconds < 1:
        raise Invalid("The time between syncs is at least 1 second.")
    async with _copying(ms, remote, is_export=False, is_dry_run=True) as copy:
        await copy.source.database_names()
    is_copy = exists().where(copies.c.entity_id == entities.c.id, copies.c.source == remote.uri)
    async with ms.session.write() as tx:
        await store.lock(tx, ms.fabric_id)
        if own := await store.first(
            tx, select(entities).where(entities.c.fabric_id == ms.fabric_id, IS_LIVE, ~is_copy)
        ):
            raise Conflict(f"Spark would no longer see this fabric's own {own}. Attach a new fabric.")
        values = {
            "remote": remote.model_dump(),
            "interval_seconds": interval_seconds,
            "next_sync_at": func.now(),
        }
        statement = insert(attachments).values(fabric_id=ms.fabric_id, **values)
        await tx.run(statement.on_conflict_do_update(attachments.primary_key, set_=values))
        tx.record("attached", ms.fabric_id, remote.model_dump())


async def detach(ms: Metastore) -> None:
    """What was mirrored stays, and is the fabric's own from then on."""
    async with ms.session.write() as tx:
        await gate.require_on_hub(tx, Privilege.ADMIN)
        if not await tx.value(
            delete(attachments).where(attachments.c.fabric_id == ms.fabric_id).returning(attachments.c.remote)
        ):
            raise Conflict("The fabric is not attached to another metastore.")
        tx.record("detached", ms.fabric_id)


async def attachments_of(tx: Transaction, fabric_ids: Collection[UUID]) -> dict[UUID, AnyRow]:
    statement = select(attachments).join(entities).where(among(entities.c.id, fabric_ids))
    return {
        row.fabric_id: row
        for row in await tx.rows(statement.where(gate.permits(tx.caller.user_id, Privilege.READ)))
    }


async def sync_due(database: Database, reserved: Sequence[Path]) -> None:
    """Mirrors each attached fabric whose time has come. Taking the time keeps other hubs off it."""
    if not await database.fetch("SELECT FROM attachments WHERE next_sync_at <= now() LIMIT 1"):
        return
    session, live = Session(database, LOCAL_ADMIN), select(entities.c.id).where(IS_LIVE)
    take = (
        update(attachments)
        .where(attachments.c.next_sync_at <= func.now(), attachments.c.fabric_id.in_(live))
        .values(next_sync_at=func.now() + attachments.c.interval_seconds * timedelta(seconds=1))
        .returning(attachments, func.now().label("started_at"))
    )
    async with session.write() as tx:
        due = await tx.rows(take)
    for row in due:
        try:
            outcome = {
                "last_error": await _mirror(Metastore(session, row.fabric_id, reserved), row),
                "last_sync_at": row.started_at,
            }
        except HubError as error:
            outcome = {"last_error": str(error)}
        async with session.write() as tx:
            await tx.run(update(attachments).where(attachments.c.fabric_id == row.fabric_id).values(outcome))


async def _mirror(ms: Metastore, attachment: AnyRow) -> str | None:
    """What was left out, if anything."""
    async with _copying(
        ms, Remote.model_validate(attachment.remote), is_export=False, is_dry_run=False
    ) as copy:
        skipped = [item async for _, item in copy.steps() if item and item.outcome is Outcome.SKIPPED]
    return "; ".join(f"{item.name} is left out: {item.detail}" for item in skipped[:_MOST_REPORTED]) or None


@asynccontextmanager
async def _copying(
    ms: Metastore, remote: Remote, *, is_export: bool, is_dry_run: bool
) -> AsyncIterator[Copy]:
    async with ms.session.read() as tx:
        await gate.require_on_hub(tx, Privilege.ADMIN)
        await outbound.require_allowed(tx, remote.uri)
        storage = await aspect_store.read(tx, ms.fabric_id, Storage)
    assert storage
    roots = Roots(storage.roots, ms.reserved)

    def warning(table: Any) -> str | None:
        location = data_location(table) if table.tableType == MANAGED else None
        if location and not roots.allow(locations.resolve(location)):
            return "its files are outside the fabric's storage roots, so a drop will leave them"
        return None

    with closing(RemoteSide(remote)) as there:
        here = LocalSide(ms, remote.uri)
        if is_export:
            yield Copy(here, there, remote.databases, is_dry_run, is_exact=False)
        else:
            yield Copy(there, here, remote.databases, is_dry_run, is_exact=True, warning=warning)
