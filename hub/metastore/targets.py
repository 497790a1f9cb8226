"""Whether a caller may write a table. Spark writes files before it tells the metastore, so it asks first."""

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.entities import store
from hub.entities.kinds import TABLE_NAME, Kind
from hub.metastore import datasets, lookup, restricted
from hub.metastore.context import Metastore
from hub.metastore.schema import hive_tables


async def require_writable(ms: Metastore, name: str, *, is_restricted: bool) -> None:
    """Or, if there is no such table, that they may create it."""
    TABLE_NAME.check(name := name.lower(), "table")
    database, _, table = name.partition(".")
    async with ms.session.read() as tx:
        if form := await store.find(tx, Kind.PHYSICAL_DATASET, name, ms.fabric_id):
            if not await gate.allowed(tx, Privilege.WRITE, form.id, ms.fabric_id):
                raise gate.refusal(tx, Privilege.WRITE, f"the table {name} on this fabric")
            lookup.require_unsealed(name, await tx.value(select(hive_tables.c.seal).filter_by(id=form.id)))
            return
        schema = (await lookup.database(ms, tx, database)).schema
        await datasets.require_may_create(tx, ms.fabric_id, schema, name)
        if is_restricted:
            place = await restricted.place_for_new_tables(ms, tx, database)
            await restricted.require_own_places(ms, tx, name, [f"{place}/{table}"])
