"""Deletes the segments that were replaced, and those that killed writers left."""

import asyncio
import logging
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, exists, func, select, update

from hub.entities.session import Session, Transaction
from hub.errors import Unavailable
from hub.files import folders, locations
from hub.metastore.references import is_in_use
from hub.streams.layers import serving
from hub.streams.layers.segments import HAS_WRITER
from hub.streams.layers.tables import generations, segments

log = logging.getLogger(__name__)

# For the queries that are under way.
KEPT = timedelta(hours=1)
_AT_ONCE = 1000


async def clear(session: Session) -> None:
    expired = select(generations).where(generations.c.retired_at < func.now() - KEPT)
    async with session.write() as tx:
        forsaken = select(segments.c.id).filter_by(state="writing").where(~HAS_WRITER)
        free = segments.c.id.in_(forsaken.with_for_update(skip_locked=True))
        await tx.run(update(segments).where(free).values(state="retired", since=func.now()))
        for generation in await tx.rows(expired.with_for_update(skip_locked=True)):
            await serving.drop(tx, generation.table_id)
    async with session.write() as tx:
        old = select(segments.c.id, segments.c.location, generations.c.table_id).join_from(
            segments, generations
        )
        old = old.where(segments.c.state == "retired", segments.c.since < func.now() - KEPT).limit(_AT_ONCE)
        for segment in await tx.rows(old.with_for_update(of=segments, skip_locked=True)):
            if await _delete(tx, segment.location, segment.table_id):
                await tx.run(delete(segments).filter_by(id=segment.id))
        emptied = expired.where(~exists().where(segments.c.generation_id == generations.c.id))
        for generation in await tx.rows(emptied.with_for_update(skip_locked=True)):
            await serving.drop(tx, generation.table_id)
            if await _delete(tx, generation.location, generation.table_id):
                await tx.run(delete(generations).filter_by(id=generation.id))


async def _delete(tx: Transaction, location: str, table_id: UUID) -> bool:
    """False if it must be tried again. A table may have been pointed at it, or a link put in its way."""
    folder = locations.resolve(location)
    try:
        if locations.without_links(location) == location and not await is_in_use(
            tx, folder, asked_by=table_id
        ):
            await asyncio.to_thread(folders.delete, folder)
    except Unavailable as error:
        log.error("%s", error)
        return False
    return True
