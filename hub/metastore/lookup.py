"""Finds databases and tables through the gate. What the caller may not read does not exist."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from hive_metastore.ttypes import Database, Table
from sqlalchemy import bindparam, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.metadata import AnyRow
from hub.entities.kinds import HIVE_NAME, TABLE_NAME, Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, NAME_SCOPE, entities
from hub.errors import NotFound, quoted
from hub.metastore import codec, names
from hub.metastore.context import FABRIC, USER, Metastore
from hub.metastore.schema import hive_databases, hive_tables

Lock = Literal["shared", "exclusive"] | None

VISIBLE_DATABASES = (
    select(entities, hive_databases.c.encoded)
    .join_from(entities, hive_databases, hive_databases.c.schema_id == entities.c.id)
    .where(hive_databases.c.fabric_id == FABRIC)
    # Spark does not start without `default`.
    .where((hive_databases.c.name == names.DEFAULT_DATABASE) | gate.sees(USER, fabric=FABRIC))
)
READABLE_TABLES = (
    select(entities, hive_tables.c.encoded)
    .join_from(entities, hive_tables, hive_tables.c.id == entities.c.id)
    .where(entities.c.kind == Kind.PHYSICAL_DATASET, NAME_SCOPE == FABRIC, IS_LIVE)
    .where(gate.permits(USER, Privilege.READ))
)

_DATABASE = VISIBLE_DATABASES.where(hive_databases.c.name == bindparam("name"))
_DATABASE_BY_LOCK = {
    None: _DATABASE,
    "shared": _DATABASE.with_for_update(of=hive_databases, read=True),
    "exclusive": _DATABASE.with_for_update(of=hive_databases),
}
_TABLE = READABLE_TABLES.where(entities.c.key == bindparam("name"))
# Both rows are locked, so that after a wait both are read again as the other writer left them.
_TABLE_BY_LOCK = {
    None: _TABLE,
    "shared": _TABLE.with_for_update(of=[entities, hive_tables], read=True),
    "exclusive": _TABLE.with_for_update(of=[entities, hive_tables], key_share=True),
}


@dataclass(frozen=True, slots=True)
class StoredDatabase:
    schema: Entity
    hive: Any


@dataclass(frozen=True, slots=True)
class StoredTable:
    entity: Entity
    hive: Any

    @property
    def id(self) -> UUID:
        return self.entity.id


async def database_row(ms: Metastore, tx: Transaction, name: str, lock: Lock = None) -> AnyRow:
    name = names.database(name)
    row = await tx.row(_DATABASE_BY_LOCK[lock], ms.scope | {"name": name}) if HIVE_NAME.allows(name) else None
    if row is None:
        raise NotFound(f"There is no database {quoted(name)} that you may see on this fabric.")
    return row


async def table_row(ms: Metastore, tx: Transaction, name: str, lock: Lock = None) -> AnyRow:
    row = await tx.row(_TABLE_BY_LOCK[lock], ms.scope | {"name": name}) if TABLE_NAME.allows(name) else None
    if row is None:
        raise NotFound(f"There is no table {quoted(name)} that you may read on this fabric.")
    return row


async def database(ms: Metastore, tx: Transaction, name: str, lock: Lock = None) -> StoredDatabase:
    row = await database_row(ms, tx, name, lock)
    return StoredDatabase(Entity.of(row), codec.decode(Database, row.encoded))


async def table(ms: Metastore, tx: Transaction, name: str, lock: Lock = None) -> StoredTable:
    row = await table_row(ms, tx, name, lock)
    return StoredTable(Entity.of(row), codec.decode(Table, row.encoded))


async def table_to_change(ms: Metastore, tx: Transaction, name: str, lock: Lock = "exclusive") -> StoredTable:
    stored = await table(ms, tx, name, lock)
    await gate.require(tx, Privilege.WRITE, stored.entity, ms.fabric_id)
    return stored
