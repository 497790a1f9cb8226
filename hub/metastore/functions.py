"""Permanent functions. They are no entities, so they follow the grants on their schema."""

from typing import Any

from sqlalchemy import ColumnElement, delete, false, select, true
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.metadata import AnySelect
from hub.entities.kinds import HIVE_NAME
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import entities
from hub.errors import AlreadyExists, NotFound, quoted
from hub.metastore import codec, events, lookup, names
from hub.metastore.codec import Encoded
from hub.metastore.context import Metastore, now
from hub.metastore.schema import hive_functions


async def get(ms: Metastore, database: str, name: str) -> Encoded:
    statement = _readable(ms).where(entities.c.key == names.database(database))
    async with ms.session.read() as tx:
        row = await tx.row(statement.where(hive_functions.c.name == name.lower()))
    if row is None:
        raise _missing(database, name)
    return Encoded([row.encoded])


async def get_all(ms: Metastore) -> Encoded:
    async with ms.session.read() as tx:
        return codec.struct_list([row.encoded for row in await tx.rows(_readable(ms))])


async def list_names(ms: Metastore, database: str, pattern: str | None) -> list[str]:
    statement = _readable(ms).where(entities.c.key == names.database(database))
    async with ms.session.read() as tx:
        return names.matching(pattern, await tx.values(statement))


async def create(ms: Metastore, function: Any) -> None:
    function.createTime = now()
    async with ms.change() as (tx, _):
        await add(ms, tx, await _schema_to_change(ms, tx, function.dbName), function)


async def alter(ms: Metastore, database: str, name: str, function: Any) -> None:
    """As a drop and a create, since it may change the name and the database."""
    function.createTime = function.createTime or now()
    async with ms.change() as (tx, _):
        await _remove_one(ms, tx, database, name)
        await add(ms, tx, await _schema_to_change(ms, tx, function.dbName), function)


async def drop(ms: Metastore, database: str, name: str) -> None:
    async with ms.change() as (tx, _):
        await _remove_one(ms, tx, database, name)


async def add(ms: Metastore, tx: Transaction, schema: Entity, function: Any) -> None:
    row: dict[str, Any] = {"fabric_id": ms.fabric_id, "schema_id": schema.id} | _stored(schema, function)
    if not await tx.value(
        insert(hive_functions).on_conflict_do_nothing().returning(hive_functions.c.name), row
    ):
        raise AlreadyExists(f"The function {schema.name}.{function.functionName} already exists.")
    tx.record("function_created", schema.id, {"name": function.functionName}, fabric_id=ms.fabric_id)
    events.announce(tx, "CREATE_FUNCTION", ms.fabric_id, schema, row["encoded"])


async def remove_all(ms: Metastore, tx: Transaction, schema: Entity, name: str | None = None) -> bool:
    """All of the schema's, or the one of that name. Says whether there was any."""
    named = [] if name is None else [hive_functions.c.name == name.lower()]
    removed = await tx.rows(
        delete(hive_functions).where(_within(ms, schema), *named).returning(hive_functions)
    )
    for row in removed:
        tx.record("function_dropped", schema.id, {"name": row.name}, fabric_id=ms.fabric_id)
        events.announce(tx, "DROP_FUNCTION", ms.fabric_id, schema, row.encoded)
    return bool(removed)


async def _remove_one(ms: Metastore, tx: Transaction, database: str, name: str) -> None:
    if not await remove_all(ms, tx, await _schema_to_change(ms, tx, database), name):
        raise _missing(database, name)


async def _schema_to_change(ms: Metastore, tx: Transaction, database: str) -> Entity:
    schema = (await lookup.database(ms, tx, database, "shared")).schema
    await gate.require(tx, Privilege.WRITE, schema, ms.fabric_id)
    return schema


def _readable(ms: Metastore) -> AnySelect:
    return (
        select(hive_functions.c.name, hive_functions.c.encoded)
        .join(entities, entities.c.id == hive_functions.c.schema_id)
        .where(hive_functions.c.fabric_id == ms.fabric_id)
        .where(gate.permits(ms.session.caller.user_id, Privilege.READ, fabric=ms.fabric_id))
        # A function is code, which a restricted Spark must not find.
        .where(false() if ms.session.caller.least_trust else true())
        .order_by(entities.c.key, hive_functions.c.name)
    )


def _within(ms: Metastore, schema: Entity) -> ColumnElement[bool]:
    return (hive_functions.c.fabric_id == ms.fabric_id) & (hive_functions.c.schema_id == schema.id)


def _stored(schema: Entity, function: Any) -> dict[str, Any]:
    function.dbName, function.functionName = schema.name, (function.functionName or "").lower()
    HIVE_NAME.check(function.functionName, "function")
    function.catName, function.resourceUris = names.CATALOG, function.resourceUris or []
    return {"name": function.functionName, "encoded": codec.encode(function)}


def _missing(database: str, name: str) -> NotFound:
    # Spark looks for these words to tell a missing function from a failure.
    return NotFound(f"Function {quoted(database)[1:-1]}.{quoted(name)[1:-1]} does not exist")
