"""Adding, altering, renaming and dropping partitions. A batch changes all of them or none."""

import asyncio
import copy
from collections.abc import Mapping, Sequence
from typing import Any

from hive_metastore.ttypes import Partition
from sqlalchemy import delete, insert, select

from hub.entities.session import Transaction
from hub.errors import AlreadyExists, Invalid, NotFound, quoted
from hub.files import disk, locations
from hub.metastore import codec, lookup, names, partition_rows
from hub.metastore.context import Metastore, now
from hub.metastore.description import MANAGED, data_location
from hub.metastore.file_work import FileWork
from hub.metastore.lookup import StoredTable
from hub.metastore.references import is_in_use
from hub.metastore.schema import hive_partitions
from hub.metastore.table_form import normalize_descriptor, stamped

LONGEST_NAME = 1000  # Bytes.


async def add(
    ms: Metastore, table_name: str, partitions: Sequence[Any], *, if_not_exists: bool = False
) -> list[Any]:
    """Returns those that were added."""
    async with ms.change() as (tx, files):
        table = await lookup.table_to_change(ms, tx, table_name)
        batch = _by_name(table, partitions)
        present = select(hive_partitions.c.name).where(hive_partitions.c.table_id == table.id)
        for name in await tx.values(present.where(partition_rows.named(batch))):
            if not if_not_exists:
                raise AlreadyExists(f"The partition {quoted(name)} of {table_name} already exists.")
            del batch[name]
        for name, partition in batch.items():
            partition.createTime = now()
            partition.sd.location = partition.sd.location or partition_rows.usual_place(table, name)
        await files.create(*(partition.sd.location for partition in batch.values()))
        await _insert(tx, files, table, batch, {})
        _record(tx, "partitions_added", table, list(batch))
    return list(batch.values())


async def alter(
    ms: Metastore, table_name: str, partitions: Sequence[Any], context: Mapping[str, str]
) -> None:
    async with ms.change() as (tx, files):
        table = await lookup.table_to_change(ms, tx, table_name)
        batch = _by_name(table, partitions)
        for name, old in (await _take(tx, table, list(batch))).items():
            batch[name].createTime = old.createTime
            batch[name].sd.location = batch[name].sd.location or old.sd.location
        await _insert(tx, files, table, batch, context)
        _record(tx, "partitions_altered", table, list(batch))


async def rename(ms: Metastore, table_name: str, old_values: Sequence[str], partition: Any) -> None:
    async with ms.change() as (tx, files):
        table = await lookup.table_to_change(ms, tx, table_name)
        (name,) = _by_name(table, [partition])
        if await partition_rows.read(tx, table, partition_rows.named([name]), 1):
            raise AlreadyExists(f"The partition {quoted(name)} of {table_name} already exists.")
        ((old_name, old),) = (await _take(tx, table, [_name(table, old_values)])).items()
        partition.createTime, partition.sd.location = old.createTime, old.sd.location
        folder = locations.resolve(old.sd.location)
        if table.hive.tableType == MANAGED and files.roots.allow(folder) and not await is_in_use(tx, folder):
            partition.sd.location = partition_rows.usual_place(table, name)
            await files.relocate(folder, partition.sd.location)
        await _insert(tx, files, table, {name: partition}, {})
        tx.record("partition_renamed", table.id, {"name": name, "oldName": old_name}, fabric_id=ms.fabric_id)
    await _remove_empty_parents(files, table, old_name)


async def drop(ms: Metastore, table_name: str, values: Sequence[str], *, delete_data: bool) -> bool:
    async with ms.change() as (tx, files):
        table = await lookup.table_to_change(ms, tx, table_name)
        ((name, old),) = (await _take(tx, table, [_name(table, values)])).items()
        if delete_data and table.hive.tableType == MANAGED:
            await files.discard(old.sd.location, table.id)
        _record(tx, "partitions_dropped", table, [name])
    await _remove_empty_parents(files, table, name)
    return True


def _name(table: StoredTable, values: Sequence[str] | None) -> str:
    name = names.partition([key.name for key in table.hive.partitionKeys], values)
    if len(name.encode()) > LONGEST_NAME:
        raise Invalid(f"The partition name {quoted(name)} is over {LONGEST_NAME} bytes. Use shorter values.")
    return name


def _by_name(table: StoredTable, partitions: Sequence[Any]) -> dict[str, Any]:
    if data_location(table.hive) is None:
        raise Invalid(f"{table.entity.name} is a view, and views have no partitions here.")
    batch = {}
    for partition in partitions:
        name = _name(table, partition.values)
        if names.table(partition.dbName, partition.tableName) != table.entity.name:
            raise Invalid(f"The partition {quoted(name)} names another table. Send a batch for each table.")
        if name in batch:
            raise Invalid(f"The partition {quoted(name)} is in the batch twice. Send it once.")
        if partition.sd is None:
            partition.sd = copy.copy(table.hive.sd)
            partition.sd.location = None
        normalize_descriptor(partition.sd)
        partition.dbName, partition.tableName = table.hive.dbName, table.hive.tableName
        partition.lastAccessTime = partition.lastAccessTime or 0
        partition.parameters = stamped(partition.parameters)
        batch[name] = partition
    return batch


async def _insert(
    tx: Transaction, files: FileWork, table: StoredTable, batch: dict[str, Any], context: Mapping[str, str]
) -> None:
    if not batch:
        return
    if context.get("DO_NOT_UPDATE_STATS") != "true":
        measured = await files.measure([partition.sd.location for partition in batch.values()])
        for partition, statistics in zip(batch.values(), measured, strict=True):
            partition.parameters |= statistics
    await tx.run(insert(hive_partitions), await partition_rows.to_rows(tx, table, batch))


async def _take(tx: Transaction, table: StoredTable, wanted: Sequence[str]) -> dict[str, Any]:
    """Removes the rows of partitions that must all exist, and returns the partitions by name."""
    found = [
        codec.decode(Partition, p)
        for p in await partition_rows.read(tx, table, partition_rows.named(wanted), None)
    ]
    taken = {_name(table, partition.values): partition for partition in found}
    for name in wanted:
        if name not in taken:
            raise NotFound(f"The table {table.entity.name} has no partition {quoted(name)}.")
    await tx.run(
        delete(hive_partitions).where(hive_partitions.c.table_id == table.id, partition_rows.named(wanted))
    )
    return taken


async def _remove_empty_parents(files: FileWork, table: StoredTable, name: str) -> None:
    if table.hive.tableType == MANAGED:
        parents = (partition_rows.usual_place(table, part) for part in reversed(locations.ancestors(name)))
        await asyncio.to_thread(
            disk.remove_if_empty, filter(files.roots.allow, map(locations.resolve, parents))
        )


def _record(tx: Transaction, action: str, table: StoredTable, partition_names: list[str]) -> None:
    if partition_names:
        tx.record(action, table.id, {"names": partition_names}, fabric_id=table.entity.fabric_id)
