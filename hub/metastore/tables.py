"""Hive tables and views. Each is a physical dataset, with its HiveMetastore aspect kept in step."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, insert, update

from hub.aspects import store as aspect_store
from hub.db.metadata import among
from hub.entities import store
from hub.entities.kinds import TABLE_NAME
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import entities
from hub.errors import Conflict, Invalid
from hub.files import locations
from hub.metastore import codec, datasets, lookup, names, partition_rows
from hub.metastore.codec import Encoded
from hub.metastore.context import Metastore, now
from hub.metastore.description import MANAGED, VIEW, data_location, describe, is_iceberg
from hub.metastore.file_work import FileWork
from hub.metastore.lookup import StoredDatabase, StoredTable
from hub.metastore.references import is_in_use
from hub.metastore.schema import hive_tables
from hub.metastore.table_form import normalize_table, place

# In an alter's context: the new folder replaces the old one, which goes to the trash.
RETIRE_OLD_LOCATION = "weft.retire.old.location"


async def get(ms: Metastore, name: str) -> Encoded:
    async with ms.session.read() as tx:
        return Encoded((await lookup.table_row(ms, tx, name)).encoded)


async def get_many(ms: Metastore, database: str, table_names: Sequence[str]) -> Encoded:
    wanted = [name for table in table_names if TABLE_NAME.allows(name := names.table(database, table))]
    statement = lookup.READABLE_TABLES.where(among(entities.c.key, wanted))
    async with ms.session.read() as tx:
        rows = await tx.rows(statement.order_by(entities.c.key), ms.scope)
    return codec.struct_list([row.encoded for row in rows])


async def list_names(
    ms: Metastore, database: str, pattern: str | None = None, table_type: str | None = None
) -> list[str]:
    of_type = [hive_tables.c.table_type == table_type] if table_type else []
    async with ms.session.read() as tx:
        return names.matching(pattern, await names_in(ms, tx, names.database(database), *of_type))


async def names_in(ms: Metastore, tx: Transaction, database: str, *where: ColumnElement[bool]) -> list[str]:
    # '/' is the character after '.'.
    statement = lookup.READABLE_TABLES.where(
        entities.c.key > f"{database}.", entities.c.key < f"{database}/", *where
    )
    found = await tx.values(statement.with_only_columns(entities.c.key).order_by(entities.c.key), ms.scope)
    return [name.partition(".")[2] for name in found]


async def create(ms: Metastore, table: Any) -> None:
    normalize_table(table)
    table.createTime = now()
    async with ms.change() as (tx, files):
        database = await lookup.database(ms, tx, table.dbName, "shared")
        entity = await datasets.attach(tx, ms.fabric_id, database.schema, _name_of(table))
        if table.tableType != VIEW and not table.sd.location:
            own_place = data_location(table) if table.tableType == MANAGED else None
            table.sd.location = own_place or await _free_place(tx, database, table)
        await _prepare_folder(files, table, {})
        await tx.run(insert(hive_tables), {"id": entity.id} | _stored(table))
        await aspect_store.write(tx, entity, describe(table))


async def alter(ms: Metastore, name: str, table: Any, context: Mapping[str, str]) -> None:
    normalize_table(table)
    async with ms.change() as (tx, files):
        database = await lookup.database(ms, tx, table.dbName, "shared")
        old = await lookup.table_to_change(ms, tx, name)
        _check_alteration(old.hive, table, context)
        table.createTime = old.hive.createTime
        table.sd.location = table.sd.location or old.hive.sd.location
        entity, has_moved = old.entity, False
        if _name_of(table) != entity.name:
            entity = await datasets.rename(tx, ms.fabric_id, entity, database.schema, _name_of(table))
            has_moved = await _follow_rename(ms, tx, files, old, database, table)
        old_place = data_location(old.hive)
        is_repointed = not has_moved and data_location(table) != old_place
        if is_repointed:
            await partition_rows.pin(tx, old)
        if context.get("CASCADE", "").lower() == "true":
            await partition_rows.set_columns(tx, old, table.sd.cols)
        await _prepare_folder(files, table, context, old.hive)
        await _save(tx, entity, table)
        if is_repointed and old_place and old.hive.tableType == MANAGED and context.get(RETIRE_OLD_LOCATION):
            # Spark refuses to create a table whose usual place holds files, so that one cannot stay.
            is_usual = old_place == _usual_place(database, old.hive)
            await files.discard(old_place, old.id, in_place=not is_usual)


async def drop(ms: Metastore, name: str, *, delete_data: bool) -> None:
    async with ms.change() as (tx, files):
        await remove(ms, tx, files, name, delete_data=delete_data)


async def remove(ms: Metastore, tx: Transaction, files: FileWork, name: str, *, delete_data: bool) -> None:
    """The dataset stays, with what people wrote on it."""
    table = await lookup.table_to_change(ms, tx, name)
    await store.delete(tx, table.entity)
    # Spark asks for the data to be deleted for external tables too.
    if delete_data and table.hive.tableType == MANAGED:
        for location in filter(None, [data_location(table.hive), *await partition_rows.placed(tx, table)]):
            await files.discard(location, table.id)
        await files.sweep(table.id)


def _check_alteration(old: Any, new: Any, context: Mapping[str, str]) -> None:
    if [(k.name, k.type) for k in old.partitionKeys] != [(k.name, k.type) for k in new.partitionKeys]:
        raise Invalid("A table's partition keys cannot be changed. Create a new table with the new keys.")
    key, expected = context.get("expected_parameter_key"), context.get("expected_parameter_value")
    if key and expected is not None:
        if key not in new.parameters:
            raise Conflict(f"The new table lacks the expected parameter '{key}'. Send it with its new value.")
        if old.parameters.get(key) != expected and old.parameters.get(key) != new.parameters[key]:
            # Iceberg retries a commit only on these words.
            raise Conflict(
                f"The table has been modified. The parameter value for key '{key}' is "
                f"'{old.parameters.get(key)}'. The expected value was '{expected}'"
            )


async def _follow_rename(
    ms: Metastore, tx: Transaction, files: FileWork, old: StoredTable, database: StoredDatabase, table: Any
) -> bool:
    """Moves a managed table's files from the usual place for its old name to that for its new one."""
    source = data_location(old.hive)
    is_managed = old.hive.tableType == table.tableType == MANAGED and not is_iceberg(table)
    if not is_managed or source is None or table.sd.location != old.hive.sd.location:
        return False
    folder = locations.resolve(source)
    can_move = (
        source == _usual_place(await lookup.database(ms, tx, old.hive.dbName), old.hive)
        and files.roots.allow(folder)
        and not await is_in_use(tx, folder, apart_from=old.id)
    )
    # Spark has already pointed its `path` option at the new place, whether or not the files go there.
    place(table, await _free_place(tx, database, table) if can_move else source)
    if can_move:
        await files.relocate(source, table.sd.location)
        await partition_rows.rebase(tx, old, source, table.sd.location)
    return can_move


async def _prepare_folder(files: FileWork, table: Any, context: Mapping[str, str], old: Any = None) -> None:
    location = data_location(table)
    if location is None:
        return
    if old is None or (location, table.tableType) != (data_location(old), old.tableType):
        if table.tableType == MANAGED:
            files.require_managed(location)
        await files.create(location)
    if not table.partitionKeys and not is_iceberg(table) and context.get("DO_NOT_UPDATE_STATS") != "true":
        table.parameters |= (await files.measure([location]))[0]


async def _free_place(tx: Transaction, database: StoredDatabase, table: Any) -> str:
    """The usual place, unless another table's files are there, which this one must not show as its own."""
    usual = _usual_place(database, table)
    return f"{usual}-{uuid4().hex[:8]}" if await is_in_use(tx, locations.resolve(usual)) else usual


def _usual_place(database: StoredDatabase, table: Any) -> str:
    return f"{database.hive.locationUri.rstrip('/')}/{table.tableName}"


async def _save(tx: Transaction, entity: Entity, table: Any) -> None:
    await tx.run(update(hive_tables).where(hive_tables.c.id == entity.id).values(_stored(table)))
    if not await aspect_store.write(tx, entity, describe(table)):
        # The aspect leaves out some of what a table holds, such as its SerDe's options.
        tx.record("table_altered", entity.id, fabric_id=entity.fabric_id)


def _stored(table: Any) -> dict[str, Any]:
    location = data_location(table)
    return {
        "table_type": table.tableType,
        "is_partitioned": bool(table.partitionKeys),
        "folder": location and locations.resolve(location),
        "encoded": codec.encode(table),
    }


def _name_of(table: Any) -> str:
    return f"{table.dbName}.{table.tableName}"
