"""The metastore's background work: undoing what a crash left half done, and emptying the trash."""

import asyncio
import logging
from datetime import timedelta

from sqlalchemy import delete, func, select

from hub.db.database import Database
from hub.entities.session import THE_HUB, Session
from hub.entities.tables import entities
from hub.errors import Unavailable
from hub.files import folders, locations
from hub.metastore.file_work import move_back
from hub.metastore.references import is_in_use
from hub.metastore.schema import file_moves, hive_events, hive_partitions, hive_tables, trash

log = logging.getLogger(__name__)

TRASH_TIME = timedelta(days=7)


async def undo_interrupted_moves(database: Database, older_than: timedelta) -> None:
    await move_back(database, file_moves.c.noted_at < func.now() - older_than)


async def empty_trash(database: Database) -> None:
    session = Session(database, THE_HUB)
    async with session.write() as tx:
        expired = select(trash).where(trash.c.since < func.now() - TRASH_TIME)
        for item in await tx.rows(expired.with_for_update(skip_locked=True)):
            try:
                # A table may have been pointed at it since, or a link put in its way.
                if locations.resolve(item.folder) == item.folder and not await is_in_use(
                    tx, item.folder, asked_by=item.table_id
                ):
                    await asyncio.to_thread(folders.delete, item.folder)
            except Unavailable as error:
                log.error("%s", error)
                continue
            await tx.run(delete(trash).where(trash.c.id == item.id))
    async with session.write() as tx:
        dropped = select(entities.c.id).where(entities.c.deleted_at < func.now() - TRASH_TIME)
        # A stream's table can always come back.
        expired_tables = delete(hive_tables).where(
            hive_tables.c.id.in_(dropped), hive_tables.c.seal.is_(None)
        )
        for table_id in await tx.values(expired_tables.returning(hive_tables.c.id)):
            await tx.run(delete(hive_partitions).where(hive_partitions.c.table_id == table_id))
        await tx.run(delete(hive_events).where(hive_events.c.at < func.now() - TRASH_TIME))
