"""Defining a view of a stream, and starting it on a fabric."""

import asyncio
from contextlib import suppress

from hub.access import gate
from hub.access.gate import Privilege
from hub.entities import store
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import Invalid, NotFound
from hub.jobs.controller import Controller
from hub.jobs.queueing import require_may_run_code
from hub.metastore.context import Metastore
from hub.projects.service import Projects
from hub.streams import defining, masters, naming
from hub.streams.committing import Checkout
from hub.streams.following import views_of
from hub.streams.in_force import definition_on
from hub.streams.layers import keeping
from hub.streams.masters import Master
from hub.tracing.script import tables_in
from hub.workflows.streams import layer_jobs
from hub.workflows.streams.definition import view_file
from hub.workflows.streams.views import compile_view


async def define(
    projects: Projects, controller: Controller, ms: Metastore, name: str, sql: str | None
) -> Entity:
    """With no SQL, it is the view as Git has it. Gives its physical dataset."""
    name = naming.checked(name)
    async with ms.session.read() as tx:
        master = await (_holder_of(projects, tx, ms, name) if sql is None else _read_by(tx, ms, sql))
        project = await store.get(tx, (await store.get(tx, master.stream_id)).path[1])
        await gate.require(tx, Privilege.WRITE, project)
        await require_may_run_code(tx, await store.get(tx, ms.fabric_id))
        if view_id := (await views_of(tx, master)).get(name):
            await gate.require(tx, Privilege.WRITE, await store.get(tx, view_id), ms.fabric_id)
        else:
            await naming.require_free(tx, ms.fabric_id, name)
    checkout = await Checkout.of(projects, ms.session, project, ms.fabric_id, master.name)
    files = {
        path: text for path, text in layer_jobs.job_files(master.name).items() if path not in checkout.files
    }
    if sql is not None:
        stream = await defining.read(master.name, checkout.files)
        await asyncio.to_thread(compile_view, sql, stream.name, stream.columns, stream.time_field)
        if stream.views.get(name, "").strip() != sql.strip():
            files[view_file(master.name, name)] = f"{sql.strip()}\n"
    async with checkout.saving(f"Define the view {name}", files):
        await keeping.start_view(controller, ms, project.id, master.name, name)
    async with ms.session.read() as tx:
        return await store.get(tx, (await views_of(tx, master))[name])


async def _read_by(tx: Transaction, ms: Metastore, sql: str) -> Master:
    """Of several tables the first stream is taken, so that the compiler says what is wrong with the rest."""
    tables = sorted(await asyncio.to_thread(tables_in, sql, None))
    for table in tables:
        master = await masters.find(tx, ms.fabric_id, table)
        if master and await gate.allowed(tx, Privilege.READ, master.id, ms.fabric_id):
            return master
    if not tables:
        raise Invalid("A view reads one stream. Write SELECT ... FROM database.stream GROUP BY ...")
    raise NotFound(
        f"There is no stream {tables[0]} that you may read on this fabric. A view reads a stream, named as "
        "DB.NAME, and no other table or view. Check its name, or create it."
    )


async def _holder_of(projects: Projects, tx: Transaction, ms: Metastore, view: str) -> Master:
    holders = []
    for master in await masters.readable_on(tx, ms.fabric_id):
        project_id = (await store.get(tx, master.stream_id)).path[1]
        with suppress(Invalid):  # Another stream's fault is no reason to fail.
            stream = await definition_on(projects, tx, project_id, ms.fabric_id, master.name)
            holders += [master] if stream and view in stream.views else []
    if len(holders) != 1:
        how_many = "More than one" if holders else "No"
        raise NotFound(f"{how_many} stream that you may read on this fabric defines {view}. Give its SQL.")
    return holders[0]
