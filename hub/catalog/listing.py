"""Pages of entities, in the order of their names."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import func, select, tuple_

from hub.catalog.entities import visible
from hub.db.metadata import AnySelect
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, entities


@dataclass(frozen=True)
class Selection:
    kind: Kind
    parent_id: UUID | None = None
    fabric_id: UUID | None = None


async def page(
    tx: Transaction, selection: Selection, size: int, after: tuple[str, UUID] | None
) -> list[Entity]:
    statement = _selected(tx, selection).order_by(entities.c.key, entities.c.id).limit(size)
    if after:
        statement = statement.where(tuple_(entities.c.key, entities.c.id) > after)
    return [Entity.of(row) for row in await tx.rows(statement)]


async def count(tx: Transaction, selection: Selection) -> int:
    return int(await tx.value(select(func.count()).select_from(_selected(tx, selection).subquery())))


async def forms(tx: Transaction, dataset_ids: Collection[UUID]) -> dict[UUID, list[Entity]]:
    """The physical datasets of these datasets, in the order of their fabrics' names."""
    fabrics = entities.alias()
    statement = (
        visible(tx)
        .join(fabrics, fabrics.c.id == entities.c.fabric_id)
        .where(entities.c.parent_id.in_(dataset_ids), IS_LIVE)
        .order_by(fabrics.c.key)
    )
    found = defaultdict(list)
    for row in await tx.rows(statement):
        found[row.parent_id].append(Entity.of(row))
    return found


def _selected(tx: Transaction, selection: Selection) -> AnySelect:
    statement = visible(tx).where(entities.c.kind == selection.kind, IS_LIVE)
    if selection.parent_id:
        statement = statement.where(entities.c.parent_id == selection.parent_id)
    if selection.fabric_id:
        statement = statement.where(entities.c.fabric_id == selection.fabric_id)
    return statement
