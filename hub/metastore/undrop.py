"""Bringing a dropped table back from the trash, with its partitions and its data."""

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.store import Entity
from hub.entities.tables import entities
from hub.errors import AlreadyExists, Conflict, NotFound, quoted
from hub.metastore import datasets, events, lookup
from hub.metastore.context import Metastore
from hub.metastore.description import MANAGED
from hub.metastore.schema import hive_tables


async def undrop(ms: Metastore, name: str) -> Entity:
    """The last table of that name to be dropped."""
    name = name.lower()
    Kind.DATASET.rule.naming.check(name, "table")
    dropped = (
        select(entities, hive_tables.c.encoded, hive_tables.c.table_type, hive_tables.c.folder)
        .join_from(entities, hive_tables)
        .where(entities.c.fabric_id == ms.fabric_id, entities.c.key == name)
        .where(
            entities.c.deleted_at.is_not(None),
            gate.permits(ms.session.caller.user_id, Privilege.READ),
        )
        .order_by(entities.c.deleted_at.desc())
        .limit(1)
    )
    async with ms.change() as (tx, files):
        row = await tx.row(dropped.with_for_update(of=entities, key_share=True))
        # Asked again, since the trash may have been emptied while this waited for the lock.
        if row is None or not await tx.row(select(hive_tables.c.id).filter_by(id=row.id)):
            raise NotFound(f"No table {quoted(name)} that you may read is in that fabric's trash.")
        form = Entity.of(row)
        await gate.require(tx, Privilege.WRITE, form, ms.fabric_id)
        try:
            database = await lookup.database(ms, tx, name.partition(".")[0], "shared")
        except NotFound:
            raise Conflict(f"The database of {name} has been dropped too. Create it again first.") from None
        if await store.find(tx, Kind.PHYSICAL_DATASET, name, ms.fabric_id):
            raise AlreadyExists(f"Another table is named {name} now. Rename that one first.")
        claimed = await datasets.claim(tx, ms.fabric_id, database.schema, name)
        await files.restore(form)
        if row.table_type == MANAGED and await files.is_gone(row.folder):
            raise Conflict(
                f"Its files have since gone from {row.folder} with another table. Undrop or look at that one."
            )
        restored = await store.undelete(tx, await store.move(tx, form, name, claimed.dataset.id))
        events.announce_table(tx, "CREATE_TABLE", restored, row.encoded)
    return restored
