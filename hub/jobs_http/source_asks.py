"""What tasks and errands ask about data sources."""

from typing import Any

from pydantic import BaseModel

from hub.entities.session import Transaction
from hub.jobs import agents
from hub.jobs.asker import Asker
from hub.sources import credentials
from hub.workflows.data_sources import MappedTable
from hub.workflows.jdbc import for_the_jvm


class OfSource(BaseModel):
    name: str


class OfTable(BaseModel):
    # Its name on the fabric, or its id.
    table: str
    to_write: bool = False


async def source(asker: Asker, body: OfSource) -> dict[str, Any]:
    async with asker.session.read() as tx:
        found = await credentials.source_named(tx, asker.secrets, await recipient_of(tx, asker), body.name)
    return found.model_dump(mode="json") | {"secrets": [found.password]}


async def mapped_table(asker: Asker, body: OfTable) -> dict[str, Any]:
    found = await _mapped(asker, body)
    return found.model_dump(mode="json") | {"secrets": [found.source.password]}


async def jdbc_table(asker: Asker, body: OfTable) -> dict[str, Any]:
    found = await _mapped(asker, body)
    return for_the_jvm(found) | {"secrets": [found.source.password]}


async def _mapped(asker: Asker, body: OfTable) -> MappedTable:
    async with asker.session.read() as tx:
        recipient = await recipient_of(tx, asker)
        return await credentials.mapped_table(
            tx, asker.secrets, recipient, body.table, to_write=body.to_write
        )


async def recipient_of(tx: Transaction, asker: Asker) -> credentials.Recipient:
    shares = await agents.is_sharing_hubs_user(tx, asker.agent_id)
    return credentials.Recipient(asker.fabric.id, asker.agent_id, shares)
