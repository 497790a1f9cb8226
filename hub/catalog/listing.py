"""Pages of entities, in the order of their names."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from sqlalchemy import ColumnElement, FromClause, Text, Uuid, any_, func, literal, select, true, tuple_, union

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog.entities import visible
from hub.catalog.filters import EntityFilter, compile_filter
from hub.db.metadata import AnySelect, among
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID, IS_NO_COMMENT, Entity
from hub.entities.tables import IS_FORM, IS_LIVE, entities

# The name, in lower case, and the id of the last entity that was read.
Position = tuple[str, UUID]


@dataclass(frozen=True)
class Selection:
    kind: Kind | None
    filter: EntityFilter = field(default_factory=EntityFilter)
    parent_id: UUID | None = None
    fabric_id: UUID | None = None
    # Ids that have been through the gate already, such as the members of a team that the caller may read.
    related: AnySelect | None = None


async def page(tx: Transaction, selection: Selection, size: int, after: Position | None) -> list[Entity]:
    statement, is_partial = await _selected(tx, selection)
    if is_partial and selection.kind is Kind.DATASET and selection.filter == EntityFilter():
        candidates = _candidates(tx.caller.user_id, selection, size, after)
        statement = statement.where(entities.c.id == any_(func.array(candidates.scalar_subquery())))
    elif is_partial:
        statement = statement.where(gate.within_reach(tx.caller.user_id))
    statement = statement.where(_beyond(entities, after)).order_by(entities.c.key, entities.c.id).limit(size)
    return [Entity.of(row) for row in await tx.rows(statement)]


async def count(tx: Transaction, selection: Selection) -> int:
    statement, is_partial = await _selected(tx, selection)
    if is_partial:
        statement = statement.where(gate.within_reach(tx.caller.user_id))
    return int(await tx.value(select(func.count()).select_from(statement.subquery())))


async def forms(tx: Transaction, dataset_ids: Collection[UUID]) -> dict[UUID, list[Entity]]:
    """The physical datasets of these datasets, in the order of their fabrics' names."""
    fabrics = entities.alias()
    fabric_name = select(fabrics.c.key).where(fabrics.c.id == entities.c.fabric_id).scalar_subquery()
    found = defaultdict(list)
    statement = visible(tx).where(among(entities.c.parent_id, dataset_ids), IS_LIVE, IS_FORM)
    for row in await tx.rows(statement.order_by(fabric_name)):
        found[row.parent_id].append(Entity.of(row))
    return found


async def _selected(tx: Transaction, selection: Selection) -> tuple[AnySelect, bool]:
    """The statement, and whether the caller may read only a part of what it ranges over."""
    statement, is_partial = select(entities), False
    if selection.related is not None:
        statement = statement.where(entities.c.id.in_(selection.related))
    else:
        is_partial = not await gate.allowed(tx, Privilege.READ, selection.parent_id or HUB_ID)
        # Beneath a parent, a grant that is limited to one fabric still hides the forms on others.
        statement = visible(tx) if is_partial or selection.parent_id else statement
    if selection.kind is None:
        statement = statement.where(IS_NO_COMMENT)
    columns = {"kind": selection.kind, "parent_id": selection.parent_id, "fabric_id": selection.fabric_id}
    given = (entities.c[column] == value for column, value in columns.items() if value)
    return statement.where(*given, *await compile_filter(tx, selection.filter)), is_partial


def _candidates(user: UUID | None, selection: Selection, size: int, after: Position | None) -> AnySelect:
    """Where a page of datasets can come from, for a caller who may read only some. The gate still decides.

    Without this, finding a page would mean walking past every dataset that is not theirs.
    """
    if selection.parent_id:
        return gate.on_the_way(user)

    # A dataset's name begins with its schema's, so the readable schemas in order give datasets in order.
    schemas, datasets = entities.alias("schemas"), entities.alias("datasets")
    readable = (
        select(schemas.c.id, schemas.c.key)
        .where(
            schemas.c.id == any_(func.array(gate.granted(user, Privilege.READ).scalar_subquery())),
            schemas.c.kind == Kind.SCHEMA,
        )
        .where(schemas.c.key >= (after[0].partition(".")[0] if after else ""))
        .order_by(schemas.c.key)
        .subquery()
    )
    first_of_each = (
        select(datasets.c.id, datasets.c.key)
        .where(datasets.c.parent_id == readable.c.id, datasets.c.kind != Kind.COMMENT)
        .where(datasets.c.deleted_at.is_(None), _beyond(datasets, after))
        .order_by(datasets.c.key)
        .limit(size)
        .lateral()
    )
    inherited = (
        select(first_of_each.c.id)
        .join_from(readable, first_of_each, true())
        # A lateral join keeps each schema's order. Naming that too would make Postgres read every schema.
        .order_by(readable.c.key)
        .limit(size)
    )
    return select(union(inherited, gate.on_the_way(user)).subquery())


def _beyond(entity: FromClause, after: Position | None) -> ColumnElement[bool]:
    if after is None:
        return true()
    key, entity_id = literal(after[0], Text), literal(after[1], Uuid)
    # The first term alone is one that the indexes serve.
    return (entity.c.key >= key) & (tuple_(entity.c.key, entity.c.id) > tuple_(key, entity_id))
