"""Finding and making entities. What the caller may not see is absent."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import select

from hub.access import gate, grants
from hub.access.gate import Privilege
from hub.db.metadata import AnySelect
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, entities
from hub.errors import NotFound, quoted

# Making these hands out access or opens a port, so `create` is not enough.
_MADE_BY_ADMINS = (Kind.USER, Kind.TEAM, Kind.FABRIC)


def visible(tx: Transaction) -> AnySelect:
    return select(entities).where(gate.sees(tx.caller.user_id))


async def get(tx: Transaction, entity_id: str, *, deleted_too: bool = False) -> Entity | None:
    try:
        statement = visible(tx).where(entities.c.id == UUID(entity_id))
    except ValueError:
        return None
    return await store.first(tx, statement if deleted_too else statement.where(IS_LIVE))


async def require(tx: Transaction, entity_id: str, *, deleted_too: bool = False) -> Entity:
    if entity := await get(tx, entity_id, deleted_too=deleted_too):
        return entity
    raise NotFound(f"No entity that you may see has the id {quoted(entity_id)}. Look the id up again.")


async def find(tx: Transaction, kind: Kind, name: str) -> Entity | None:
    return await store.first(tx, visible(tx).where(store.named(kind, name)))


async def find_within(tx: Transaction, kind: Kind, name: str, scope: Kind, scope_name: str) -> Entity | None:
    """A workflow in a project, say, or a physical dataset on a fabric, which itself need not be visible."""
    within = await store.find(tx, scope, scope_name)
    return within and await store.first(tx, visible(tx).where(store.named(kind, name, within.id)))


async def require_named(tx: Transaction, kind: Kind, name: str) -> Entity:
    if entity := await find(tx, kind, name):
        return entity
    raise NotFound(
        f"There is no {kind.label} named {quoted(name)} that you may see. "
        "Check the name, create it, or ask an admin for a grant."
    )


async def referenced(tx: Transaction, ids: Collection[UUID]) -> dict[UUID, Entity]:
    """Entities that something readable points at, such as its parent or fabric. Their names go with it."""
    return {row.id: Entity.of(row) for row in await tx.rows(select(entities).where(entities.c.id.in_(ids)))}


async def permitted(tx: Transaction, privilege: Privilege, ids: Collection[UUID]) -> set[UUID]:
    holds = gate.permits(tx.caller.user_id, privilege)
    return set(await tx.values(select(entities.c.id).where(entities.c.id.in_(ids), holds)))


async def create(tx: Transaction, kind: Kind, name: str) -> Entity:
    """Makes an entity directly under the hub."""
    await gate.require_on_hub(tx, Privilege.ADMIN if kind in _MADE_BY_ADMINS else Privilege.CREATE)
    entity = await store.create(tx, kind, name)
    await grants.give_to_creator(tx, entity)
    return entity
