"""Finds mapped tables. The aspect is what counts, never a table's properties, which its writers may set."""

from uuid import UUID

from sqlalchemy import ColumnElement, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects.builtin.mapping import Mapping
from hub.aspects.tables import aspects
from hub.db.metadata import AnySelect
from hub.entities.tables import IS_LIVE, entities
from hub.workflows.data_sources import TableRequest

# The dropped ones too.
EVER_MAPPED = (
    select(entities, aspects.c.document)
    .join_from(entities, aspects)
    .where(aspects.c.name == Mapping.aspect_name)
)
MAPPED = EVER_MAPPED.where(IS_LIVE)


def points_at(source_id: UUID) -> ColumnElement[bool]:
    return aspects.c.document.contains({"source": str(source_id)})


def tables_of(source_id: UUID, fabric_id: UUID) -> AnySelect:
    return MAPPED.where(points_at(source_id), entities.c.fabric_id == fabric_id)


def readable_ids(source_id: UUID, user_id: UUID | None) -> AnySelect:
    readable = MAPPED.where(points_at(source_id), gate.permits(user_id, Privilege.READ))
    return readable.with_only_columns(entities.c.id).correlate(None)


def request_of(name: str, mapping: Mapping) -> TableRequest:
    return TableRequest(name=name, **mapping.model_dump(exclude={"source", "columns"}))
