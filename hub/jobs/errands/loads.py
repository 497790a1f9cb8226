"""Files that an agent is to copy into a managed table."""

from uuid import UUID

from hub.access import gate
from hub.access.gate import Privilege
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.errors import AlreadyExists
from hub.jobs.errands import sending
from hub.sources import managing, routing
from hub.workflows.instructions import Work
from hub.workflows.reading import Load


async def send(
    tx: Transaction, fabric_name: str, load: Load, database: str | None, cluster: str | None
) -> int:
    fabric = await sending.require_fabric(tx, fabric_name)
    name = (load.table if "." in load.table else f"{database or 'default'}.{load.table}").lower()
    Kind.DATASET.rule.naming.check(name, "table")
    await _require_may_save(tx, fabric.id, name, load.replace)
    agents = None
    if load.source is not None:
        source = await managing.require_usable(tx, load.source)
        agents = await routing.agents_for_sources(tx, fabric.id, [source.id])
    work = Work(kind="load", details=load.model_dump() | {"table": name})
    return await sending.send(tx, fabric, work, is_code=True, agents=agents, cluster=cluster)


async def _require_may_save(tx: Transaction, fabric_id: UUID, name: str, replace: bool) -> None:
    """The metastore decides, but only after the download."""
    table = await store.find(tx, Kind.PHYSICAL_DATASET, name, fabric_id)
    dataset = table or await store.find(tx, Kind.DATASET, name)
    schema = await store.find(tx, Kind.SCHEMA, name.partition(".")[0])
    may_write = dataset and await gate.allowed(tx, Privilege.WRITE, dataset.id, fabric_id)
    if not may_write and not await gate.allowed(
        tx, Privilege.CREATE, schema.id if schema else fabric_id, fabric_id
    ):
        raise gate.refusal(tx, Privilege.CREATE, f"the schema of {name} on this fabric")
    if table and not replace:
        raise AlreadyExists(f"The table {name} already exists. Replace it, or choose another name.")
    if table and not may_write:
        raise gate.refusal(tx, Privilege.WRITE, f"{name} on this fabric")
