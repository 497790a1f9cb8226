"""Reading and setting aspects."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects import store as aspect_store
from hub.aspects.store import A
from hub.aspects.tables import aspects
from hub.catalog import entities as catalog
from hub.entities import store
from hub.entities.session import Transaction
from hub.entities.tables import entities
from hub.errors import Invalid


async def read_many(tx: Transaction, entity_ids: Collection[UUID], name: str) -> dict[UUID, Any]:
    statement = (
        select(aspects.c.entity_id, aspects.c.document)
        .join(entities, entities.c.id == aspects.c.entity_id)
        .where(aspects.c.entity_id.in_(entity_ids), aspects.c.name == name)
        .where(gate.permits(tx.caller.user_id, Privilege.READ))
    )
    return {row.entity_id: row.document for row in await tx.rows(statement)}


async def update(tx: Transaction, entity_id: str, aspect: type[A], fields: dict[str, Any]) -> A:
    """Sets the given top-level fields and keeps the others."""
    entity = await catalog.require(tx, entity_id)
    await gate.require(tx, Privilege.WRITE, entity)
    if aspect.set_by == "admin":
        await gate.require_on_hub(tx, Privilege.ADMIN)
    if entity.kind not in aspect.kinds:
        kinds = ", ".join(kind.label for kind in aspect.kinds)
        raise Invalid(f"The aspect {aspect.aspect_name} does not go on {entity}. Set it on one of: {kinds}.")
    await store.lock(tx, entity.id)
    _, document = await aspect_store.current(tx, entity.id, aspect.aspect_name)
    updated = aspect.parse((document or {}) | fields)
    await aspect_store.write(tx, entity, updated)
    return updated
