"""How partitions are stored, and how a reply is put together from the stored bytes.

Thrift takes a struct's fields in any order. So a reply needs no decoding: it is the partition's own
bytes, then its location, its shared descriptor, and its table's name.
"""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from hive_metastore.ttypes import Partition, StorageDescriptor
from sqlalchemy import ARRAY, ColumnElement, LargeBinary, Text, any_, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert
from thrift.Thrift import TType

from hub.db.metadata import AnyRow, among
from hub.entities.session import Transaction
from hub.files import locations
from hub.metastore import codec, names
from hub.metastore.codec import STOP, string_field
from hub.metastore.description import data_location
from hub.metastore.lookup import StoredTable
from hub.metastore.partition_keys import keys_of
from hub.metastore.references import at_or_under
from hub.metastore.schema import hive_descriptors, hive_partitions

_P = hive_partitions.c
_DATABASE_FIELD, _TABLE_FIELD, _LOCATION_FIELD = 2, 3, 2
_DESCRIPTOR_HEADER = codec.field_header(TType.STRUCT, 6)


def usual_place(table: StoredTable, name: str) -> str:
    return f"{data_location(table.hive)}/{name}"


def named(partition_names: Iterable[str]) -> ColumnElement[bool]:
    return among(_P.name, partition_names)


async def read(
    tx: Transaction, table: StoredTable, where: ColumnElement[bool], limit: int | None
) -> list[bytes]:
    statement = select(_P.name, _P.location, _P.descriptor, _P.encoded).where(_P.table_id == table.id, where)
    rows = await tx.rows(statement.order_by(_P.name).limit(limit))
    owner = string_field(_DATABASE_FIELD, table.hive.dbName) + string_field(
        _TABLE_FIELD, table.hive.tableName
    )
    endings = {d.digest: d.encoded + owner + STOP for d in await _descriptors(tx, {row[2] for row in rows})}
    usual = usual_place(table, "")
    return [
        b"".join(
            (own, _DESCRIPTOR_HEADER, string_field(_LOCATION_FIELD, place or usual + name), endings[digest])
        )
        for name, place, digest, own in rows
    ]


async def to_rows(tx: Transaction, table: StoredTable, partitions: dict[str, Any]) -> list[dict[str, Any]]:
    """Rows for partitions by name, whose descriptors this stores."""
    keys, usual = keys_of(table.hive), usual_place(table, "")
    rows = []
    descriptors: dict[bytes, bytes] = {}
    for name, partition in partitions.items():
        shared = copy.copy(partition.sd)
        shared.location = None
        encoded = codec.encode(shared)
        digest = descriptors.get(encoded) or descriptors.setdefault(encoded, _digest(encoded))
        own = Partition(
            values=partition.values,
            createTime=partition.createTime,
            lastAccessTime=partition.lastAccessTime,
            parameters=partition.parameters,
        )
        location = None if partition.sd.location == usual + name else partition.sd.location
        rows.append(
            {
                "table_id": table.id,
                "name": name,
                "sort_keys": [
                    key.sort_key(value or names.NULL_PARTITION)
                    for key, value in zip(keys, partition.values, strict=True)
                ],
                "location": location,
                "folder": location and locations.resolve(location),
                "descriptor": digest,
                "encoded": codec.encode(own).removesuffix(STOP),
            }
        )
    await _store_descriptors(tx, descriptors)
    return rows


async def placed(tx: Transaction, table: StoredTable) -> list[str]:
    """The locations of the partitions that are not at their usual place."""
    return await tx.values(select(_P.location).where(_P.table_id == table.id, _P.folder.is_not(None)))


async def pin(tx: Transaction, table: StoredTable) -> None:
    """Keeps partitions where they are when their table is pointed elsewhere, as Hive does."""
    if location := data_location(table.hive):
        places = {"location": f"{location}/" + _P.name, "folder": f"{locations.resolve(location)}/" + _P.name}
        await tx.run(
            update(hive_partitions).where(_P.table_id == table.id, _P.folder.is_(None)).values(places)
        )


async def rebase(tx: Transaction, table: StoredTable, source: str, target: str) -> None:
    """Follows a move of the table's folder with the partitions that were placed inside it."""
    old, new = locations.resolve(source), locations.resolve(target)
    rest = func.substr(_P.folder, len(old) + 1, type_=Text)
    statement = update(hive_partitions).where(_P.table_id == table.id, at_or_under(_P.folder, old))
    await tx.run(statement.values(location=target + rest, folder=new + rest))


async def set_columns(tx: Transaction, table: StoredTable, columns: list[Any]) -> None:
    digests = await tx.values(select(_P.descriptor).distinct().where(_P.table_id == table.id))
    for stored in await _descriptors(tx, digests):
        descriptor = codec.decode(StorageDescriptor, stored.encoded)
        descriptor.cols = columns
        encoded = codec.encode(descriptor)
        await _store_descriptors(tx, {encoded: _digest(encoded)})
        statement = update(hive_partitions).where(_P.table_id == table.id, _P.descriptor == stored.digest)
        await tx.run(statement.values(descriptor=_digest(encoded)))


async def _descriptors(tx: Transaction, digests: Iterable[bytes]) -> Sequence[AnyRow]:
    wanted = literal(list(digests), ARRAY(LargeBinary))
    return await tx.rows(select(hive_descriptors).where(hive_descriptors.c.digest == any_(wanted)))


async def _store_descriptors(tx: Transaction, digests: dict[bytes, bytes]) -> None:
    # Sorted, so that two writers never wait for each other's.
    if rows := [{"digest": digests[encoded], "encoded": encoded} for encoded in sorted(digests)]:
        await tx.run(insert(hive_descriptors).on_conflict_do_nothing(), rows)


def _digest(encoded: bytes) -> bytes:
    return hashlib.sha256(encoded).digest()
