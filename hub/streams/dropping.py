"""Takes a view or a stream off a fabric, and out of Git once no fabric needs it there."""

import logging

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.entities import store
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import Conflict, HubError, NotFound
from hub.jobs.controller import Controller
from hub.lineage.protection import require_harmless
from hub.metastore import lookup, table_rows
from hub.metastore.context import Metastore
from hub.metastore.description import columns_of
from hub.projects.service import Projects
from hub.streams import masters, naming
from hub.streams.committing import Checkout
from hub.streams.following import views_of
from hub.streams.layers import keeping
from hub.streams.layers.tables import views
from hub.workflows.streams.definition import view_file

log = logging.getLogger(__name__)


async def drop(
    projects: Projects, controller: Controller, ms: Metastore, name: str
) -> tuple[Entity, str | None]:
    """The dropped table, and the commit that removed its files, if one did."""
    name = naming.checked(name)
    async with ms.session.read() as tx:
        table = (await lookup.table(ms, tx, name)).entity
        viewed = await tx.value(select(views.c.stream).filter_by(id=table.id))
        if (master := await masters.find(tx, ms.fabric_id, viewed or name)) is None:
            raise NotFound(f"The table {name} is no stream, and no view of one. Drop it in Spark.")
        await gate.require(tx, Privilege.WRITE if viewed else Privilege.ADMIN, table, ms.fabric_id)
        stream = await store.get(tx, master.stream_id)
        project = await store.get(tx, stream.path[1])
    if viewed:
        await keeping.remove_view(controller, ms, name)
    else:
        async with ms.change() as (tx, _):
            await _remove_table(tx, master)
    async with ms.session.read() as tx:
        dropped, others = await store.get(tx, table.id), await masters.of_stream(tx, stream.id)
        is_needed = any([not viewed or name in await views_of(tx, other) for other in others])
    if is_needed or stream.deleted_at:
        return dropped, None
    checkout = await Checkout.of(projects, ms.session, project, None, stream.name)
    paths = [view_file(stream.name, name)] if viewed else list(checkout.files)
    try:
        return dropped, await checkout.save(f"Drop {name}", dict.fromkeys(paths))
    except HubError as error:  # It is off the fabric all the same, and the files do no harm.
        log.info("The files of %s stay in %s. %s", name, project, error)
        return dropped, None


async def _remove_table(tx: Transaction, master: masters.Master) -> None:
    """Its files, batches and ids stay, so that creating it again brings the facts back."""
    table = await lookup.held_table(tx, master.id)
    if await views_of(tx, master):
        raise Conflict(f"The stream {master.name} has views on this fabric. Drop them first.")
    await require_harmless(tx, table.entity, columns_of(table.hive), None)
    await table_rows.remove(tx, table)
