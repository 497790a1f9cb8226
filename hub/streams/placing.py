"""Puts committed batches where Spark sees them. Any hub can finish what another began."""

import asyncio
import logging
from datetime import timedelta
from uuid import UUID

from hive_metastore.ttypes import Partition
from sqlalchemy import delete, func, select, update

from hub.db.database import Database
from hub.entities.session import THE_HUB, Session, Transaction
from hub.errors import Unavailable
from hub.files import durable, folders, locations
from hub.metastore import events, lookup, partition_rows, partitions
from hub.metastore.context import now
from hub.streams import layout
from hub.streams.master_tables import batches, masters, uploads

log = logging.getLogger(__name__)

_IS_BEHIND = masters.c.head < masters.c.committed
# An append locks its note at once, and holds it until it ends.
_NOTE_TIME = timedelta(seconds=5)


async def place(session: Session, master_id: UUID, *, wait: bool = True) -> None:
    behind = select(masters).filter_by(id=master_id).where(_IS_BEHIND)
    async with session.write() as tx:
        if not (master := await tx.row(behind.with_for_update(key_share=True, skip_locked=not wait))):
            return
        waiting = await tx.rows(
            select(batches).filter_by(master_id=master_id).where(batches.c.number > master.head)
        )
        for batch in waiting:
            await asyncio.to_thread(_move, master.location, batch.upload, batch.hours)
        await _list_partitions(tx, master_id, sorted({hour for batch in waiting for hour in batch.hours}))
        await tx.run(update(masters).filter_by(id=master_id).values(head=master.committed))


async def recover(database: Database) -> None:
    """Finishes the batches that were committed, and deletes the files of those that were not."""
    session = Session(database, THE_HUB)
    async with session.read() as tx:
        behind = await tx.values(select(masters.c.id).where(_IS_BEHIND))
    for master_id in behind:
        try:
            await place(session, master_id, wait=False)
        except Unavailable as error:
            log.error("%s", error)
    abandoned = select(uploads).where(uploads.c.noted_at < func.now() - _NOTE_TIME)
    async with session.write() as tx:
        for upload in await tx.rows(abandoned.with_for_update(skip_locked=True)):
            try:
                await asyncio.to_thread(folders.delete, upload.folder)
            except Unavailable as error:
                log.error("%s", error)
                continue
            await tx.run(delete(uploads).filter_by(id=upload.id))


def _move(location: str, upload: UUID, hours: list[int]) -> None:
    location = locations.resolve(location)
    hidden = layout.hidden_folder(location, upload)
    durable.move_files(
        location,
        {layout.hidden_file(hidden, hour): layout.batch_file(location, upload, hour) for hour in hours},
    )
    folders.delete(hidden)


async def _list_partitions(tx: Transaction, master_id: UUID, hours: list[int]) -> None:
    table = await lookup.held_table(tx, master_id)
    hour_of = {partitions.name_of(table.layout, layout.partition_values(hour)): hour for hour in hours}
    known = set(await partition_rows.existing(tx, table.layout, hour_of))
    new = partitions.by_name(
        table,
        [
            Partition(layout.partition_values(hour), table.layout.database, table.layout.name, now())
            for name, hour in hour_of.items()
            if name not in known
        ],
    )
    for name, partition in new.items():
        partition.sd.location = layout.hour_folder(table.hive.sd.location, hour_of[name])
    if new:
        await partition_rows.insert(tx, table.layout, new)
    partitions.record(tx, "added", table, list(new))
    if known:
        events.record_insert(tx, table, sorted(known))
