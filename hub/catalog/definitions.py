"""Aspects that users define at run time. Each definition is an entity, with grants and history of its own."""

from collections.abc import AsyncIterator, Collection, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects import json_schema, registry
from hub.aspects import store as aspect_store
from hub.aspects.builtin.definition import Definition
from hub.aspects.tables import aspects
from hub.catalog import entities as catalog
from hub.db.metadata import AnyRow, among
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Session, Transaction
from hub.entities.store import Entity
from hub.entities.tables import entities
from hub.errors import AlreadyExists, Conflict, Invalid, NotFound, quoted

_BATCH = 200
_MOST_NAMED = 20


async def define(session: Session, name: str, on: Sequence[Kind], schema: Any) -> Entity:
    """Makes a definition or changes it."""
    async with session.read() as tx:
        entity = await catalog.find(tx, Kind.ASPECT_DEFINITION, name)
        await (
            gate.require(tx, Privilege.WRITE, entity) if entity else gate.require_on_hub(tx, Privilege.CREATE)
        )
    if name.lower() in map(str.lower, registry.built_in()):
        raise AlreadyExists(f"{quoted(name)} is a built-in aspect. Choose another name.")
    if not on:
        raise Invalid("An aspect must go on at least one kind of entity. List them in `on`.")
    await json_schema.check_schema(schema)
    definition = Definition(on=sorted(set(on)), json_schema=schema)
    async with session.write() as tx:
        # Writers of the aspect hold this lock shared, so no document slips in behind the check.
        entity = await (
            store.lock(tx, entity.id) if entity else catalog.create(tx, Kind.ASPECT_DEFINITION, name)
        )
        await _require_documents_fit(tx, entity.name, definition)
        await aspect_store.write(tx, entity, definition)
    return entity


async def require(tx: Transaction, name: str) -> tuple[Entity, Definition]:
    entity = await store.find(tx, Kind.ASPECT_DEFINITION, name)
    definition = await aspect_store.read(tx, entity.id, Definition) if entity else None
    if entity is None or definition is None or entity.name != name:
        raise NotFound(
            f"There is no aspect named {quoted(name)}. Check its letter case, or use defineAspect."
        )
    return entity, definition


async def of_entities(tx: Transaction, ids: Collection[UUID]) -> dict[UUID, Definition]:
    statement = (
        select(aspects)
        .join(entities)
        .where(among(aspects.c.entity_id, ids), aspects.c.name == Definition.aspect_name)
        .where(gate.sees(tx.caller.user_id))
    )
    return {row.entity_id: Definition.model_validate(row.document) for row in await tx.rows(statement)}


async def require_unused(tx: Transaction, definition: Entity) -> None:
    async for _ in _stored(tx, definition.name):
        raise Conflict(
            f"Entities, deleted ones included, still have the aspect {quoted(definition.name)}. "
            "Remove it from them first."
        )


async def _require_documents_fit(tx: Transaction, name: str, definition: Definition) -> None:
    named, broken = list[str](), 0
    async for rows in _stored(tx, name):
        faults = await json_schema.faults(definition.json_schema, [row.document for row in rows])
        for row, fault in zip(rows, faults, strict=True):
            fault = fault if row.kind in definition.on else "its kind is not in `on`"
            broken += bool(fault)
            if fault and row.is_readable and len(named) < _MOST_NAMED:
                named.append(f"{'deleted ' if row.deleted_at else ''}{Entity.of(row)} ({row.id}): {fault}")
    if broken:
        named += ["and others"] if broken > len(named) else []
        raise Conflict(f"Stored documents would break: {'; '.join(named)}. Change or remove them first.")


async def _stored(tx: Transaction, name: str) -> AsyncIterator[Sequence[AnyRow]]:
    """In batches. Deleted entities count, since they can be undeleted."""
    is_readable = gate.permits(tx.caller.user_id, Privilege.READ).label("is_readable")
    statement = (
        select(entities, aspects.c.document, is_readable)
        .join(aspects)
        .where(aspects.c.name == name, aspects.c.document.is_not(None))
        .order_by(aspects.c.entity_id)
        .limit(_BATCH)
    )
    rows = await tx.rows(statement)
    while rows:
        yield rows
        rows = await tx.rows(statement.where(aspects.c.entity_id > rows[-1].id))
