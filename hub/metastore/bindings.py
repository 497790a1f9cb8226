"""A dataset whose table on one fabric has another name."""

from sqlalchemy import delete, insert, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog import entities as catalog
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import FORM_DEPTH, entities
from hub.errors import Conflict
from hub.metastore import lookup
from hub.metastore.context import Metastore
from hub.metastore.schema import bindings, hive_tables


async def bind(ms: Metastore, dataset_name: str, table_name: str) -> Entity:
    """The table need not exist yet. Giving the dataset's own name ends a binding."""
    table_name = table_name.lower()
    Kind.DATASET.rule.naming.check(table_name, "table")
    async with ms.session.write() as tx:
        await store.lock(tx, ms.fabric_id)  # No table is made or renamed meanwhile.
        dataset = await catalog.require_named(tx, Kind.DATASET, dataset_name)
        # The table comes under the dataset's grants, so this is granting on both.
        for entity in (dataset, await catalog.require_named(tx, Kind.SCHEMA, table_name.partition(".")[0])):
            await gate.require(tx, Privilege.ADMIN, entity, ms.fabric_id)
        here = bindings.c.fabric_id == ms.fabric_id
        await tx.run(delete(bindings).where(here, bindings.c.dataset_id == dataset.id))
        if await tx.row(select(bindings).where(here, bindings.c.table_name == table_name)):
            raise Conflict(
                f"{table_name} is bound to another dataset on this fabric. End that binding first."
            )
        await _release_form(ms, tx, dataset, table_name)
        if table_name != dataset.name:
            await tx.run(
                insert(bindings).values(fabric_id=ms.fabric_id, table_name=table_name, dataset_id=dataset.id)
            )
        if form := await store.find(tx, Kind.PHYSICAL_DATASET, table_name, ms.fabric_id):
            if form.parent_id != dataset.id:
                lookup.require_unsealed(
                    table_name, await tx.value(select(hive_tables.c.seal).filter_by(id=form.id))
                )
            await store.move(tx, form, table_name, dataset.id)
        tx.record("bound", dataset.id, {"table": table_name}, fabric_id=ms.fabric_id)
    return dataset


async def table_of(ms: Metastore, dataset_name: str) -> str | None:
    statement = (
        select(bindings.c.table_name)
        .join(entities, entities.c.id == bindings.c.dataset_id)
        .where(bindings.c.fabric_id == ms.fabric_id, store.named(Kind.DATASET, dataset_name))
        .where(gate.permits(ms.session.caller.user_id, Privilege.READ, fabric=ms.fabric_id))
    )
    async with ms.session.read() as tx:
        name: str | None = await tx.value(statement)
    return name


async def _release_form(ms: Metastore, tx: Transaction, dataset: Entity, table_name: str) -> None:
    """A table that was bound before goes back to the dataset of its own name."""
    for form in await store.children(tx, dataset.id):
        if form.fabric_id == ms.fabric_id and form.name != table_name and len(form.path) == FORM_DEPTH:
            schema = await store.find(tx, Kind.SCHEMA, form.name.partition(".")[0])
            if form.name == dataset.name or schema is None:
                raise Conflict(f"This fabric has a table {form.name}. Rename or drop it first.")
            own, _ = await store.find_or_create(tx, Kind.DATASET, form.name, schema.id)
            await store.move(tx, form, form.name, own.id)
