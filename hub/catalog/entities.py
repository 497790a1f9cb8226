"""Finding and making entities. What the caller may not see is absent."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import ARRAY, Uuid, any_, bindparam, select

from hub.access import gate, grants
from hub.access.gate import Privilege
from hub.aspects import store as aspect_store
from hub.aspects.builtin.account import Account
from hub.catalog import references
from hub.db.metadata import AnySelect, among
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID, Entity
from hub.entities.tables import entities
from hub.errors import Invalid, NotFound, quoted

# Making these hands out access or opens a port, so `create` is not enough.
_MADE_BY_ADMINS = (Kind.USER, Kind.TEAM, Kind.FABRIC)
_NAMED_FREELY = (Kind.USER, Kind.TEAM, Kind.FABRIC)
_BY_IDS = select(entities).where(entities.c.id == any_(bindparam("ids", type_=ARRAY(Uuid))))


def visible(tx: Transaction) -> AnySelect:
    return select(entities).where(gate.sees(tx.caller.user_id))


async def get(tx: Transaction, reference: str, *, deleted_too: bool = False) -> Entity | None:
    statement = visible(tx).where(references.matching(reference, deleted_too=deleted_too))
    # Of several that once had a name, the live one, or else the last deleted.
    return await store.first(tx, statement.order_by(entities.c.deleted_at.desc().nulls_first()).limit(1))


async def require(tx: Transaction, reference: str, *, deleted_too: bool = False) -> Entity:
    if entity := await get(tx, reference, deleted_too=deleted_too):
        return entity
    raise references.not_found(reference)


async def require_unseen(
    tx: Transaction, reference: str, kinds: tuple[Kind, ...], *, deleted_too: bool = False
) -> Entity:
    """An entity to point at. Naming a user, team or fabric in a grant, say, takes no right to see it."""
    named = select(entities).where(references.matching(reference, deleted_too=deleted_too))
    entity = await store.first(tx, named.order_by(entities.c.deleted_at.desc().nulls_first()))
    if entity and entity.kind in kinds and (entity.kind in _NAMED_FREELY or await get(tx, str(entity.id))):
        return entity
    wanted = " or ".join(f"{kind}:{'PROJECT/' * (kind.rule.parent is Kind.PROJECT)}NAME" for kind in kinds)
    raise NotFound(
        f"{quoted(reference)} names no {' or '.join(k.label for k in kinds)}. Give an id, or {wanted}."
    )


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


def require_no_comment(entity: Entity) -> None:
    """For the calls that change any entity. A comment's words and author are not its subject's writers'."""
    if entity.kind is Kind.COMMENT:
        raise Invalid(
            "A comment has its subject's grants, and changes only by editComment, resolveThread and "
            "deleteComment. Use one of those."
        )


async def referenced(tx: Transaction, ids: Collection[UUID]) -> dict[UUID, Entity]:
    """Entities that something readable points at, such as its parent or fabric. Their names go with it."""
    return {row.id: Entity.of(row) for row in await tx.rows(_BY_IDS, {"ids": list(ids)})}


async def permitted(tx: Transaction, privilege: Privilege, ids: Collection[UUID]) -> set[UUID]:
    holds = gate.permits(tx.caller.user_id, privilege)
    return set(await tx.values(select(entities.c.id).where(among(entities.c.id, ids), holds)))


async def create(tx: Transaction, kind: Kind, name: str) -> Entity:
    """Makes an entity directly under the hub."""
    await gate.require_on_hub(tx, Privilege.ADMIN if kind in _MADE_BY_ADMINS else Privilege.CREATE)
    entity = await store.create(tx, kind, name)
    await grants.give_to_creator(tx, entity)
    return entity


async def create_user(tx: Transaction, name: str, *, is_service: bool) -> Entity:
    user = await create(tx, Kind.USER, name)
    if is_service:
        await aspect_store.write(tx, user, Account(is_service=True))
    return user


async def create_logical(tx: Transaction, kind: Kind, name: str) -> Entity:
    """Makes a schema or dataset ahead of its tables, to describe it or to grant on it."""
    return await store.create(tx, kind, name.lower(), await claim_logical_name(tx, kind, name))


async def claim_logical_name(tx: Transaction, kind: Kind, name: str) -> UUID:
    """The parent that the name puts it under.

    Tables of that name will join it on every fabric, so this is for those who may write them anyway.
    """
    kind.rule.naming.check(name, kind.label)
    is_dataset = kind is Kind.DATASET
    parent = (
        await require_named(tx, Kind.SCHEMA, name.partition(".")[0])
        if is_dataset
        else await store.get(tx, HUB_ID)
    )
    await gate.require(tx, Privilege.CREATE, parent)
    await gate.require(tx, Privilege.WRITE, parent)
    return parent.id
