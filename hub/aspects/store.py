"""Reads and writes aspects, with no regard to grants: the layers above ask the gate first."""

from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import Executable, select, update
from sqlalchemy.dialects.postgresql import insert

from hub.aspects.base import Aspect
from hub.aspects.tables import aspects
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import Conflict, quoted

A = TypeVar("A", bound=Aspect)

_INSERT = insert(aspects).values(version=1)
_NEXT_VERSION = {"version": aspects.c.version + 1, "document": _INSERT.excluded.document}
_UPSERT = _INSERT.on_conflict_do_update(aspects.primary_key, set_=_NEXT_VERSION).returning(aspects.c.version)
_UPSERT_IF_CHANGED = _INSERT.on_conflict_do_update(
    aspects.primary_key,
    set_=_NEXT_VERSION,
    where=aspects.c.document.is_distinct_from(_INSERT.excluded.document),
).returning(aspects.c.version)


async def read(tx: Transaction, entity_id: UUID, aspect: type[A]) -> A | None:
    _, document = await current(tx, entity_id, aspect.aspect_name)
    return None if document is None else aspect.model_validate(document)


async def current(tx: Transaction, entity_id: UUID, name: str) -> tuple[int, Any]:
    """The version and the document: 0 and None if it was never set."""
    row = await tx.row(select(aspects).where(aspects.c.entity_id == entity_id, aspects.c.name == name))
    return (0, None) if row is None else (row.version, row.document)


async def at_version(tx: Transaction, entity: Entity, name: str, expected: int | None) -> Any:
    """The current document. An aspect that is absent is at version 0, as well as at that of its removal."""
    version, document = await current(tx, entity.id, name)
    if expected not in (None, version) and not (expected == 0 and document is None):
        raise Conflict(
            f"The aspect {quoted(name)} of {entity} is at version {version}, not {expected}. "
            "Read it again, and redo your change on that."
        )
    return document


async def documents(tx: Transaction, entity_id: UUID) -> dict[str, Any]:
    statement = select(aspects).where(aspects.c.entity_id == entity_id, aspects.c.document.is_not(None))
    return {row.name: row.document for row in await tx.rows(statement)}


async def write(tx: Transaction, entity: Entity, aspect: Aspect) -> int | None:
    """Stores the next version and gives its number, unless the aspect is the current one."""
    return await _set(tx, _UPSERT_IF_CHANGED, entity, aspect.aspect_name, aspect.document())


async def put(tx: Transaction, entity: Entity, name: str, document: Any) -> int:
    """Stores the next version and gives its number."""
    version = await _set(tx, _UPSERT, entity, name, document)
    assert version
    return version


async def remove(tx: Transaction, entity: Entity, name: str) -> int | None:
    statement = (
        update(aspects)
        .where(aspects.c.entity_id == entity.id, aspects.c.name == name, aspects.c.document.is_not(None))
        .values(version=aspects.c.version + 1, document=None)
        .returning(aspects.c.version)
    )
    version: int | None = await tx.value(statement)
    if version:
        tx.record("aspect_removed", entity.id, fabric_id=entity.fabric_id, aspect=name, version=version)
    return version


async def _set(tx: Transaction, upsert: Executable, entity: Entity, name: str, document: Any) -> int | None:
    version: int | None = await tx.value(upsert, {"entity_id": entity.id, "name": name, "document": document})
    if version:
        tx.record("aspect_set", entity.id, document, fabric_id=entity.fabric_id, aspect=name, version=version)
    return version
