"""The metastore's background work: undoing what a crash left half done, and emptying the trash."""

import asyncio
import logging
from datetime import timedelta

from sqlalchemy import delete, func, select

from hub.db.batches import delete_in_batches
from hub.db.database import Database
from hub.db.metadata import AnyRow
from hub.entities.session import THE_HUB, Session, Transaction
from hub.entities.tables import entities
from hub.errors import Unavailable
from hub.files import folders, locations
from hub.metastore.file_work import move_back
from hub.metastore.references import is_in_use
from hub.metastore.schema import file_moves, hive_events, hive_partitions, hive_tables, trash

log = logging.getLogger(__name__)

_EVENTS_KEPT = timedelta(days=7)


async def undo_interrupted_moves(database: Database, older_than: timedelta) -> None:
    await move_back(database, file_moves.c.noted_at < func.now() - older_than)


async def empty_trash(database: Database, kept: timedelta) -> None:
    """A table's rows go before its files, so whatever can still be undropped is whole."""
    session = Session(database, THE_HUB)
    # A stream's table can always come back.
    dropped = select(entities.c.id).join_from(entities, hive_tables).where(hive_tables.c.seal.is_(None))
    expired_tables = dropped.where(entities.c.deleted_at < func.now() - kept)
    may_come_back = dropped.where(entities.c.id == trash.c.table_id, entities.c.deleted_at == trash.c.since)
    expired_items = select(trash).where(trash.c.since < func.now() - kept, ~may_come_back.exists())

    async with session.read() as tx:
        table_ids = await tx.values(expired_tables)
    for table_id in table_ids:
        async with session.write() as tx:
            # The lock is the one that undropping takes.
            one = expired_tables.where(entities.c.id == table_id)
            if await tx.row(one.with_for_update(of=entities, key_share=True, skip_locked=True)):
                await tx.run(delete(hive_tables).where(hive_tables.c.id == table_id))
                await tx.run(delete(hive_partitions).where(hive_partitions.c.table_id == table_id))
    async with session.read() as tx:
        item_ids = await tx.values(expired_items.with_only_columns(trash.c.id))
    for item_id in item_ids:
        async with session.write() as tx:
            if item := await tx.row(expired_items.filter_by(id=item_id).with_for_update(skip_locked=True)):
                await _delete(tx, item)


async def forget_events(database: Database) -> None:
    await delete_in_batches(database, hive_events, hive_events.c.at < func.now() - _EVENTS_KEPT)


async def _delete(tx: Transaction, item: AnyRow) -> None:
    try:
        # A table may have been pointed at it since, or a link put in its way.
        if locations.resolve(item.folder) == item.folder and not await is_in_use(
            tx, item.folder, asked_by=item.table_id
        ):
            await asyncio.to_thread(folders.delete, item.folder)
    except Unavailable as error:
        log.error("%s", error)
    else:
        await tx.run(delete(trash).where(trash.c.id == item.id))
