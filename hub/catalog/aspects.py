"""Reading and writing the current version of aspects, built-in or user-defined."""

from collections.abc import Callable, Collection
from typing import Any
from uuid import UUID

from sqlalchemy import ARRAY, Uuid, any_, bindparam, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects import documents, json_schema, registry
from hub.aspects import store as aspect_store
from hub.aspects.base import Aspect
from hub.aspects.builtin.definition import Definition
from hub.aspects.builtin.inputs import Inputs
from hub.aspects.builtin.spark import Spark
from hub.aspects.builtin.storage import Storage
from hub.aspects.store import A
from hub.aspects.tables import aspects
from hub.aspects.versioned import VersionedAspect
from hub.catalog import definitions
from hub.catalog import entities as catalog
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Session, Transaction
from hub.entities.store import Entity
from hub.entities.tables import entities
from hub.errors import Invalid, NotFound, quoted

# Nearly every query comes here, and building a statement with the gate in it costs more than running it.
_READABLE = (
    select(aspects.c.entity_id, aspects.c.document)
    .join(entities)
    .where(
        aspects.c.entity_id == any_(bindparam("ids", type_=ARRAY(Uuid))), aspects.c.name == bindparam("name")
    )
    .where(gate.permits(bindparam("user", type_=Uuid), Privilege.READ))
)


async def read_many(tx: Transaction, entity_ids: Collection[UUID], name: str) -> dict[UUID, Any]:
    rows = await tx.rows(_READABLE, {"ids": list(entity_ids), "name": name, "user": tx.caller.user_id})
    return {row.entity_id: row.document for row in rows}


async def update(
    session: Session, reference: str, aspect: type[A], fields: dict[str, Any], expected_version: int | None
) -> A:
    """Sets the given top-level fields of a built-in aspect and keeps the others."""
    async with session.write() as tx:
        return await revise(tx, reference, aspect, lambda _: fields, expected_version)


async def revise(
    tx: Transaction,
    reference: str,
    aspect: type[A],
    change: Callable[[dict[str, Any]], dict[str, Any]],
    expected_version: int | None = None,
) -> A:
    """Sets the fields that `change` makes of the current document. No other write comes between."""
    entity = await _open(tx, reference, aspect.aspect_name)
    current = await lock_at_version(tx, entity, aspect.aspect_name, expected_version) or {}
    updated = await _parse(tx, entity, aspect, current | change(current), current)
    await aspect_store.put(tx, entity, aspect.aspect_name, updated.document())
    return updated


async def fill(tx: Transaction, entity: Entity, aspect: type[Aspect], **fields: Any) -> None:
    """Gives a new entity an aspect, unless all the fields are None."""
    if given := {name: value for name, value in fields.items() if value is not None}:
        await revise(tx, str(entity.id), aspect, lambda _: given)


async def put(
    session: Session, reference: str, name: str, document: Any, expected_version: int | None
) -> tuple[Entity, int]:
    """Replaces an aspect's whole document, and gives the new version."""
    if document is None:
        raise Invalid("A document cannot be null. Use removeAspect to remove one.")
    built_in = registry.built_in().get(name)
    async with session.read() as tx:
        entity = await _open(tx, reference, name)
        defined = None if built_in else await definitions.require(tx, name)
    if defined:
        # Before the transaction, so that a slow schema holds no lock and no connection.
        await _check(session, entity, name, defined[1], document)
    async with session.write() as tx:
        if defined:
            await store.lock(tx, defined[0].id, shared=True)
            if (definition := (await definitions.require(tx, name))[1]) != defined[1]:
                await _check(session, entity, name, definition, document)
        current = await lock_at_version(tx, entity, name, expected_version)
        if built_in:
            document = (await _parse(tx, entity, built_in, document, current)).document()
        return entity, await aspect_store.put(tx, entity, name, document)


async def remove(
    session: Session, reference: str, name: str, expected_version: int | None
) -> tuple[Entity, int]:
    """Also from a deleted entity, whose document could otherwise block a change of schema for good."""
    async with session.write() as tx:
        entity = await _open(tx, reference, name, deleted_too=True)
        if name in (Spark.aspect_name, Storage.aspect_name):
            raise Invalid(f"A fabric cannot do without its {name} aspect. Change it instead.")
        await lock_at_version(tx, entity, name, expected_version)
        if version := await aspect_store.remove(tx, entity, name):
            return entity, version
    raise NotFound(f"The aspect {quoted(name)} is not set on {entity}, so there is nothing to remove.")


async def lock_at_version(tx: Transaction, entity: Entity, name: str, expected: int | None) -> Any:
    """The current document."""
    if entity.deleted_at is None:
        await store.lock(tx, entity.id)
    return await aspect_store.at_version(tx, entity, name, expected)


async def _open(tx: Transaction, reference: str, name: str, *, deleted_too: bool = False) -> Entity:
    entity = await catalog.require(tx, reference, deleted_too=deleted_too)
    catalog.require_no_comment(entity)
    await gate.require(tx, Privilege.WRITE, entity)
    if aspect := registry.built_in().get(name):
        _require_kind(entity, name, aspect.kinds)
        if issubclass(aspect, VersionedAspect):
            raise Invalid(f"The aspect {name} lives in Git. Change it with commitFiles or a push.")
        if aspect.set_by == "hub":
            raise Invalid(f"The hub keeps the aspect {name} itself. {(aspect.__doc__ or '').strip()}")
        if aspect.set_by == "own_admin":
            await gate.require(tx, Privilege.ADMIN, entity)
        if aspect.set_by == "admin":
            await gate.require_on_hub(tx, Privilege.ADMIN)
    return entity


def _require_kind(entity: Entity, name: str, kinds: Collection[Kind]) -> None:
    if entity.kind not in kinds:
        labels = ", ".join(kind.label for kind in kinds)
        raise Invalid(f"The aspect {quoted(name)} does not go on {entity}. Set it on one of: {labels}.")


async def _check(session: Session, entity: Entity, name: str, definition: Definition, document: Any) -> None:
    _require_kind(entity, name, definition.on)
    documents.check_limits(document)
    if fault := (await json_schema.faults(session.caller.user_id, definition.json_schema, [document]))[0]:
        raise Invalid(f"The document does not fit the schema of {quoted(name)}: {fault}.")


async def _parse(tx: Transaction, entity: Entity, aspect: type[A], document: Any, current: Any) -> A:
    """Validates a built-in aspect, and turns the references in it into ids."""
    documents.check_limits(document)
    # What is there already may stay, even if it has been deleted since.
    kept = _references_in(aspect, current) if current else set()
    ids = {
        (reference, kinds): str((await catalog.require_unseen(tx, reference, kinds)).id)
        for reference, kinds in _references_in(aspect, document) - kept
    }
    parsed = aspect.parse(document, lambda reference, kinds: ids.get((reference, kinds), reference))
    await parsed.check(tx, entity.id)
    if isinstance(parsed, Inputs):
        await _require_readable(tx, parsed, Inputs.parse(current or {"datasets": []}))
    return parsed


async def _require_readable(tx: Transaction, inputs: Inputs, before: Inputs) -> None:
    """An input can stop a push or a DROP, so only a dataset's readers may add one. Anyone may narrow one."""
    added = {UUID(dataset) for dataset, _ in inputs.beyond(before)}
    for dataset_id in added - await catalog.permitted(tx, Privilege.READ, added):
        raise gate.refusal(tx, Privilege.READ, str(await store.get(tx, dataset_id)))


def _references_in(aspect: type[Aspect], document: Any) -> set[tuple[str, tuple[Kind, ...]]]:
    found = set()

    def note(reference: str, kinds: tuple[Kind, ...]) -> str:
        found.add((reference, kinds))
        return reference

    aspect.parse(document, note)
    return found
