"""Making, changing and deleting data sources."""

from typing import Any
from uuid import UUID

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects import store as aspect_store
from hub.aspects.builtin.connection import Connection
from hub.aspects.documents import check_limits
from hub.catalog import aspects
from hub.catalog import entities as catalog
from hub.catalog.lifecycle import Action
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID, Entity
from hub.entities.tables import IS_LIVE, entities
from hub.errors import Conflict, Forbidden, Invalid
from hub.metastore.schema import hive_tables
from hub.sources import end_points, mappings


async def create(tx: Transaction, name: str, fields: dict[str, Any]) -> Entity:
    source = await catalog.create(tx, Kind.DATA_SOURCE, name)
    await _save(tx, source, {}, fields)
    return source


async def alter(tx: Transaction, name: str, fields: dict[str, Any], expected_version: int | None) -> Entity:
    """A field that is left out keeps its value, and None clears one."""
    source = await catalog.require_named(tx, Kind.DATA_SOURCE, name)
    await gate.require(tx, Privilege.WRITE, source)
    await aspects.lock_at_version(tx, source, Connection.aspect_name, expected_version)
    current = (await connection_of(tx, source)).document()
    if fields.get("type", current["type"]) != current["type"]:
        raise Invalid("A source's type cannot change. Create another source.")
    await _require_may_redirect(tx, source)
    await _save(tx, source, current, fields)
    return source


async def connection_of(tx: Transaction, source: Entity) -> Connection:
    """The gate is not asked."""
    connection = await aspect_store.read(tx, source.id, Connection)
    assert connection, "a source is made with one, and it cannot be removed"
    return connection


async def require_usable(tx: Transaction, name: str) -> Entity:
    source = await catalog.require_named(tx, Kind.DATA_SOURCE, name)
    await gate.require(tx, Privilege.USE, source)
    return source


async def guard(tx: Transaction, entity: Entity, action: Action) -> None:
    is_deleting_one = entity.kind is Kind.DATA_SOURCE and action == "delete"
    if is_deleting_one and await tx.row(mappings.MAPPED.where(mappings.points_at(entity.id)).limit(1)):
        raise Conflict(f"Tables are mapped to the {entity}. Drop them first, which leaves their data.")


async def _save(tx: Transaction, source: Entity, current: dict[str, Any], fields: dict[str, Any]) -> None:
    document = {name: value for name, value in (current | fields).items() if value is not None}
    check_limits(document)
    connection = end_points.checked(Connection.parse(document))
    kept = {Kind.SECRET: [current.get("secret")], Kind.AGENT: current.get("agents", [])}

    async def named(reference: str, kind: Kind) -> Entity:
        """What is there already may stay, even if it has been deleted since."""
        if reference in kept[kind]:
            return await store.get(tx, UUID(reference))
        is_bare = ":" not in reference and not store.parse_id(reference)
        return await catalog.require_unseen(tx, f"{kind}:{reference}" if is_bare else reference, (kind,))

    connection.agents = sorted({str((await named(one, Kind.AGENT)).id) for one in connection.agents})
    if connection.secret:
        secret = await named(connection.secret, Kind.SECRET)
        # Whatever changes, since the address, an option or an agent decides where the secret goes.
        await gate.require(tx, Privilege.USE, secret)
        connection.secret = str(secret.id)
    connection.is_vouched = await gate.allowed(tx, Privilege.ADMIN, HUB_ID)
    await aspect_store.write(tx, source, connection)


async def _require_may_redirect(tx: Transaction, source: Entity) -> None:
    """An address can load code or name an agent's files, and others' queries will open it."""
    may_come_back = IS_LIVE | entities.c.id.in_(select(hive_tables.c.id).correlate(None))
    mapped = mappings.EVER_MAPPED.where(mappings.points_at(source.id), may_come_back)
    fabrics = set(await tx.values(mapped.with_only_columns(entities.c.fabric_id).distinct()))
    if closed := fabrics - await catalog.permitted(tx, Privilege.USE, fabrics):
        name = await tx.value(select(entities.c.name).where(entities.c.id == min(closed)))
        raise Forbidden(
            f"Tables on the fabric '{name}' are mapped to the {source}, so changing it needs `use` on that "
            "fabric too. Ask an admin to grant it."
        )
