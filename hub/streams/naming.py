"""From the name that a user gives to a stream, or to a table that they may make."""

from uuid import UUID

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog import entities as catalog
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import AlreadyExists, Invalid, NotFound, quoted
from hub.metastore import datasets
from hub.streams import masters
from hub.workflows.streams.definition import NAME, NAME_ADVICE


def checked(name: str) -> str:
    if not NAME.fullmatch(name.lower()):
        raise Invalid(f"{quoted(name)} is not a valid name. Use {NAME_ADVICE}.")
    return name.lower()


async def find(tx: Transaction, name: str, project: str | None) -> Entity | None:
    """Any project can have a folder of that name, so one that is on a fabric comes first."""
    if project:
        return await catalog.find_within(tx, Kind.STREAM, name, Kind.PROJECT, project)
    named = list(map(Entity.of, await tx.rows(catalog.visible(tx).where(store.named(Kind.STREAM, name)))))
    found = [stream for stream in named if await masters.of_stream(tx, stream.id)] or named
    if len(found) > 1:
        raise Invalid(f"Several projects define the stream {name}. Name the project.")
    return found[0] if found else None


async def require(tx: Transaction, name: str, project: str | None) -> Entity:
    if stream := await find(tx, name, project):
        return stream
    raise NotFound(
        f"There is no stream {quoted(name)} in a project that you may see. Check the name, or create it."
    )


async def require_free(tx: Transaction, fabric_id: UUID, name: str) -> None:
    """As making the table would judge it, but before anything is committed."""
    if schema := await store.find(tx, Kind.SCHEMA, name.partition(".")[0]):
        await datasets.require_may_create(tx, fabric_id, schema, name)
    elif not await gate.allowed(tx, Privilege.CREATE, fabric_id, fabric_id):
        raise gate.refusal(tx, Privilege.CREATE, "this fabric")
    if await store.find(tx, Kind.PHYSICAL_DATASET, name, fabric_id):
        raise AlreadyExists(f"The table {name} exists on this fabric. Drop it, or choose another name.")
