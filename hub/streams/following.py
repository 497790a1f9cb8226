"""What a commit or a deploy may do to the streams on a fabric, and doing it."""

import logging
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects.builtin.hive_metastore import Column
from hub.catalog.lifecycle import Action
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import Conflict, HubError, Invalid
from hub.lineage.protection import require_harmless
from hub.projects.stream_files import StreamChange
from hub.projects.tables import deployments
from hub.streams import establishing, masters
from hub.streams.layers.tables import views
from hub.streams.masters import Master
from hub.workflows.streams.compatibility import require_compatible
from hub.workflows.streams.definition import StreamDefinition, view_file

log = logging.getLogger(__name__)


async def require_fit(
    tx: Transaction, project: Entity, fabric_id: UUID | None, changes: Sequence[StreamChange]
) -> None:
    for name, old, new in changes:
        if old and new and fabric_id is None:
            if (old.id_field, old.time_field) != (new.id_field, new.time_field):
                raise Invalid(
                    f"The facts of {name} have the id {old.id_field or 'of their content'} and the time "
                    f"{old.time_field}, which cannot change. Keep those, or make a stream with another name."
                )
            require_compatible([old.schema], new)
        for master in await masters_under(tx, project, fabric_id, name):
            await _require_fit_on(tx, master, old, new)


async def follow(
    tx: Transaction, project: Entity, fabric_id: UUID | None, changes: Sequence[StreamChange]
) -> None:
    for name, _, new in changes:
        for master in await masters_under(tx, project, fabric_id, name) if new else ():
            assert new
            try:
                await establishing.follow(tx, master, master.stream_id, new)
            except HubError as error:  # What comes from another Git host has not been judged.
                log.error("The table %s keeps its schema. %s", name, error)


async def guard(tx: Transaction, entity: Entity, action: Action) -> None:
    if entity.kind is Kind.PROJECT and action == "delete":
        for child in await store.children(tx, entity.id):
            if child.kind is Kind.STREAM and await masters.of_stream(tx, child.id):
                raise Conflict(f"The {entity} defines the {child}, which is on a fabric. Drop that first.")


async def masters_under(tx: Transaction, project: Entity, fabric_id: UUID | None, name: str) -> list[Master]:
    """On that fabric, or with none, on those that follow the default branch. Never another project's."""
    stream = await store.find(tx, Kind.STREAM, name, project.id)
    pinned = await tx.values(select(deployments.c.fabric_id).filter_by(project_id=project.id).distinct())
    return [
        master
        for master in (await masters.of_stream(tx, stream.id) if stream else [])
        if (master.fabric_id == fabric_id if fabric_id else master.fabric_id not in pinned)
    ]


async def views_of(tx: Transaction, master: Master) -> dict[str, UUID]:
    """The ids of their physical datasets, by their names."""
    on_fabric = select(views.c.name, views.c.id).filter_by(fabric_id=master.fabric_id, stream=master.name)
    return {row.name: row.id for row in await tx.rows(on_fabric.order_by(views.c.name))}


async def _require_fit_on(
    tx: Transaction, master: Master, old: StreamDefinition | None, new: StreamDefinition | None
) -> None:
    table, remedy = await store.get(tx, master.id), "Drop it there first, with `weft stream drop`"
    if new is None:
        raise Conflict(f"The stream {master.name} is on a fabric, which needs its files. {remedy}.")
    if old is None or old.schema != new.schema:
        await gate.require(tx, Privilege.WRITE, table, master.fabric_id)
        await establishing.require_fit(tx, master, new)
        await require_harmless(tx, table, _columns(old or new), _columns(new))
    for view, view_id in (await views_of(tx, master)).items():
        if view not in new.views:
            raise Conflict(
                f"The view {view} is on a fabric, which needs {view_file(new.name, view)}. {remedy}."
            )
        if old is None or old.views.get(view) != new.views[view]:
            await gate.require(tx, Privilege.READ, table, master.fabric_id)
            await gate.require(tx, Privilege.WRITE, await store.get(tx, view_id), master.fabric_id)


def _columns(definition: StreamDefinition) -> list[Column]:
    """With no types, since a compatible change retypes no column but a record that gains or loses a field."""
    return [Column(name=name, type="string") for name in definition.columns]
