"""Errands to a data source. They are code: an address can load classes or name an agent's files."""

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects.builtin.mapping import Mapping
from hub.entities.kinds import HIVE_NAME, TABLE_NAME
from hub.entities.session import Transaction
from hub.entities.tables import entities
from hub.errors import Forbidden
from hub.jobs.asker import Asker
from hub.jobs.errands import sending
from hub.sources import end_points, managing, mappings, registering, routing
from hub.workflows.data_sources import Probe, Registration
from hub.workflows.instructions import Work


async def send(tx: Transaction, fabric_name: str, probe: Probe) -> int:
    source = await managing.require_usable(tx, probe.source)
    fabric = await sending.require_fabric(tx, fabric_name)
    # An errand is stored, so this cannot wait until the table is made.
    for options in (probe.options, *(request.options for request in probe.requests)):
        end_points.refuse_credentials(options)
    for request in probe.requests:
        TABLE_NAME.check(request.name, "table")
    if probe.action == "register":
        HIVE_NAME.check(probe.database, "schema")
        HIVE_NAME.check(f"{probe.prefix}t", "prefixed table")
        known = mappings.tables_of(source.id, fabric.id).where(
            entities.c.key.startswith(f"{probe.database.lower()}.", autoescape=True),
            gate.permits(tx.caller.user_id, Privilege.READ),
        )
        probe.requests = [
            mappings.request_of(row.name, Mapping(**row.document)) for row in await tx.rows(known)
        ]
    agents = await routing.agents_for_sources(tx, fabric.id, [source.id])
    work = Work(kind="probe", details=probe.model_dump(mode="json"))
    return await sending.send(tx, fabric, work, is_code=True, agents=agents)


async def register_table(asker: Asker, registration: Registration) -> registering.Outcome:
    if not asker.may_run_code:
        raise Forbidden("Mapping a table needs the right to run code on the fabric. Ask an admin for it.")
    return await registering.register(asker.metastore, registration)
