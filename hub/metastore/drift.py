"""The datasets whose tables differ between two fabrics, of those that the caller may read on both."""

import time
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, FromClause, Uuid, bindparam, case, or_, select, true

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects.builtin.hive_metastore import HiveMetastore
from hub.aspects.tables import aspects
from hub.db.metadata import AnySelect
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, entities
from hub.metastore import differences, table_logs
from hub.metastore.context import USER, Metastore
from hub.metastore.description import DELTA, ICEBERG
from hub.metastore.differences import Drift

_BATCH = 1000
# A page ends early after this long: each Delta or Iceberg table costs a read of its files.
_PAGE_SECONDS = 20
_COMPARED = ("tableType", "format", "viewText", "columns")


@dataclass(frozen=True)
class Drifted:
    datasets: list[tuple[Entity, list[Drift]]]
    # The name after which to read on, or None at the end.
    more_after: str | None


async def page(
    left: Metastore, right: Metastore, schema: Entity | None, dataset: Entity | None, size: int, after: str
) -> Drifted:
    found: list[tuple[Entity, list[Drift]]] = []
    deadline = time.monotonic() + _PAGE_SECONDS
    pairs = _pairs().where(entities.c.parent_id == schema.id) if schema else _pairs()
    if dataset:
        pairs = pairs.where(entities.c.id == dataset.id)
    values = left.scope | {"left_fabric": left.fabric_id, "right_fabric": right.fabric_id}
    while True:
        async with left.session.read() as tx:
            rows = await tx.rows(pairs.where(entities.c.key > after), values)
        for row in rows:
            if row.left or row.right:
                tables = (
                    await _table(left, row.left_id, row.left),
                    await _table(right, row.right_id, row.right),
                )
                if drift := differences.between(*tables):
                    if len(found) == size:
                        return Drifted(found, after)
                    found.append((Entity.of(row), drift))
            after = row.key
            if time.monotonic() > deadline:
                return Drifted(found, after)
        if len(rows) < _BATCH:
            return Drifted(found, None)


@cache
def _pairs() -> AnySelect:
    """A batch of datasets, with their two tables unless Postgres can tell that they agree."""
    (one, may_know_one), (other, may_know_other) = _form("left_fabric"), _form("right_fabric")
    may_differ = or_(
        *(one.c.document[field].is_distinct_from(other.c.document[field]) for field in _COMPARED),
        one.c.document["format"].astext.in_([DELTA, ICEBERG]),
    )
    return (
        select(entities, one.c.id.label("left_id"), other.c.id.label("right_id"))
        .add_columns(case((may_differ, one.c.document)).label("left"))
        .add_columns(case((may_differ, other.c.document)).label("right"))
        .select_from(entities.outerjoin(one, true()).outerjoin(other, true()))
        .where(entities.c.kind == Kind.DATASET, IS_LIVE, may_know_one, may_know_other)
        .order_by(entities.c.key)
        .limit(_BATCH)
    )


def _form(fabric_parameter: str) -> tuple[FromClause, ColumnElement[bool]]:
    """A dataset's table on a fabric, and whether the user may know what it is, or that there is none."""
    fabric, forms = bindparam(fabric_parameter, type_=Uuid), entities.alias()
    form = (
        select(forms.c.id, forms.c.path, forms.c.fabric_id, aspects.c.document)
        .join_from(forms, aspects, aspects.c.entity_id == forms.c.id)
        .where(aspects.c.name == HiveMetastore.aspect_name, forms.c.deleted_at.is_(None))
        .where(forms.c.parent_id == entities.c.id, forms.c.fabric_id == fabric)
        # There is one at most. Saying so keeps Postgres from reading all of a fabric for each batch.
        .limit(1)
        .lateral()
    )
    # A table's creator may hold a grant on it alone.
    on_dataset = gate.permits(USER, Privilege.READ, fabric=fabric)
    return form, on_dataset | gate.permits(USER, Privilege.READ, form)


async def _table(ms: Metastore, form_id: UUID, document: Any) -> HiveMetastore | None:
    if document is None:
        return None
    table = HiveMetastore.model_validate(document)
    if table.format in (DELTA, ICEBERG):
        async with ms.session.read() as tx:
            form = await store.get(tx, form_id)
        table.columns = await table_logs.true_columns(ms, form, table)
    return table
