"""Pages of entities, in the order of their names."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from sqlalchemy import ColumnElement, FromClause, Text, Uuid, func, literal, select, true, tuple_, union

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog.entities import visible
from hub.catalog.filters import EntityFilter, compile_filter
from hub.db.metadata import AnySelect
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID, Entity
from hub.entities.tables import IS_LIVE, entities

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
    statement = (await _selected(tx, selection)).where(_beyond(entities, after))
    if (candidates := await _candidates(tx, selection, size, after)) is not None:
        statement = statement.where(entities.c.id.in_(candidates))
    rows = await tx.rows(statement.order_by(entities.c.key, entities.c.id).limit(size))
    return [Entity.of(row) for row in rows]


async def count(tx: Transaction, selection: Selection) -> int:
    return int(await tx.value(select(func.count()).select_from((await _selected(tx, selection)).subquery())))


async def forms(tx: Transaction, dataset_ids: Collection[UUID]) -> dict[UUID, list[Entity]]:
    """The physical datasets of these datasets, in the order of their fabrics' names."""
    fabrics = entities.alias()
    fabric_name = select(fabrics.c.key).where(fabrics.c.id == entities.c.fabric_id).scalar_subquery()
    found = defaultdict(list)
    for row in await tx.rows(
        visible(tx).where(entities.c.parent_id.in_(dataset_ids), IS_LIVE).order_by(fabric_name)
    ):
        found[row.parent_id].append(Entity.of(row))
    return found


async def _selected(tx: Transaction, selection: Selection) -> AnySelect:
    related = selection.related
    statement = visible(tx) if related is None else select(entities).where(entities.c.id.in_(related))
    columns = {"kind": selection.kind, "parent_id": selection.parent_id, "fabric_id": selection.fabric_id}
    given = (entities.c[column] == value for column, value in columns.items() if value)
    return statement.where(*given, *await compile_filter(tx, selection.filter))


async def _candidates(
    tx: Transaction, selection: Selection, size: int, after: Position | None
) -> AnySelect | None:
    """Where a page of datasets can come from, for a caller who may read only some. The gate still decides.

    Without this, finding a page would mean walking past every dataset that is not theirs.
    """
    if selection.kind is not Kind.DATASET or selection.filter != EntityFilter():
        return None
    if await gate.allowed(tx, Privilege.READ, selection.parent_id or HUB_ID):
        return None
    user = tx.caller.user_id
    if selection.parent_id:
        return gate.on_the_way(user)

    # A dataset's name begins with its schema's, so the readable schemas in order give datasets in order.
    schemas, datasets = entities.alias("schemas"), entities.alias("datasets")
    readable = (
        select(schemas.c.id, schemas.c.key)
        .where(schemas.c.id.in_(gate.granted(user, Privilege.READ)), schemas.c.kind == Kind.SCHEMA)
        .where(schemas.c.key >= (after[0].partition(".")[0] if after else ""))
        .order_by(schemas.c.key)
        .subquery()
    )
    first_of_each = (
        select(datasets.c.id, datasets.c.key)
        .where(
            datasets.c.parent_id == readable.c.id, datasets.c.deleted_at.is_(None), _beyond(datasets, after)
        )
        .order_by(datasets.c.key)
        .limit(size)
        .lateral()
    )
    inherited = (
        select(first_of_each.c.id)
        .join_from(readable, first_of_each, true())
        .order_by(readable.c.key, first_of_each.c.key)
        .limit(size)
    )
    return select(union(inherited, gate.on_the_way(user)).subquery())


def _beyond(entity: FromClause, after: Position | None) -> ColumnElement[bool]:
    if after is None:
        return true()
    key, entity_id = literal(after[0], Text), literal(after[1], Uuid)
    # The first term alone is one that the indexes serve.
    return (entity.c.key >= key) & (tuple_(entity.c.key, entity.c.id) > tuple_(key, entity_id))
