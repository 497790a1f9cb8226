"""How partitions are stored, and how a reply is put together from the stored bytes.

Thrift takes a struct's fields in any order. So a reply needs no decoding: it is the partition's own
bytes, then its location, its shared descriptor, and its table's name.
"""

import hashlib
import struct
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from hive_metastore.ttypes import Partition, StorageDescriptor
from sqlalchemy import Text, delete, func, select, update
from thrift.Thrift import TType

from hub.db.metadata import among
from hub.entities.session import Transaction
from hub.files import locations
from hub.metastore import codec, names
from hub.metastore.codec import STOP, string_field
from hub.metastore.lookup import Layout, StoredTable
from hub.metastore.partition_selection import Selection, Which, by_names
from hub.metastore.references import at_or_under
from hub.metastore.schema import hive_partitions

Fetch = Callable[..., Awaitable[list[Any]]]

COLUMNS = "name, location, descriptor, encoded"

_P = hive_partitions.c
_DATABASE_FIELD, _TABLE_FIELD, _CATALOG_FIELD = 2, 3, 9
# The header of the descriptor, and in it, that of the location.
_BEFORE_LOCATION = codec.field_header(TType.STRUCT, 6) + codec.field_header(TType.STRING, 2)
_pack_size = struct.Struct("!i").pack

# By digest, so an entry can never be out of date.
_descriptors: dict[bytes, bytes] = {}
_MOST_CACHED_BYTES = 8 * 2**20


def query(layout: Layout, which: Which, columns: str, limit: int | None = None) -> tuple[Any, ...]:
    """The arguments for `fetch`."""
    selection = Selection(layout.keys)
    which(selection)
    limited = "" if limit is None else f" LIMIT {int(limit)}"
    sql = f"SELECT {columns} FROM hive_partitions WHERE {selection.sql} ORDER BY name{limited}"
    return sql, layout.id, *selection.values


def spliced(layout: Layout, rows: Iterable[Sequence[Any]], descriptors: dict[bytes, bytes]) -> list[bytes]:
    """Five pieces for each row of COLUMNS, which together are a Partition."""
    owner = string_field(_DATABASE_FIELD, layout.database) + string_field(_TABLE_FIELD, layout.name)
    owner += string_field(_CATALOG_FIELD, names.CATALOG)
    endings = {digest: encoded + owner + STOP for digest, encoded in descriptors.items()}
    usual, pieces = layout.usual_place(""), list[bytes]()
    for name, location, digest, own in rows:
        place = (location or usual + name).encode()
        pieces += (own, _BEFORE_LOCATION, _pack_size(len(place)), place, endings[digest])
    return pieces


async def descriptors_of(fetch: Fetch, digests: set[bytes]) -> dict[bytes, bytes]:
    found = {digest: _descriptors[digest] for digest in digests if digest in _descriptors}
    if missing := list(digests - found.keys()):
        found |= dict(
            await fetch("SELECT digest, encoded FROM hive_descriptors WHERE digest = ANY($1)", missing)
        )
        _descriptors.update(found)
        if sum(map(len, _descriptors.values())) > _MOST_CACHED_BYTES:
            _descriptors.clear()
    return found


async def decoded(fetch: Fetch, layout: Layout, which: Which, limit: int | None = None) -> dict[str, Any]:
    """Partitions by name."""
    rows = await fetch(*query(layout, which, COLUMNS, limit))
    pieces = spliced(layout, rows, await descriptors_of(fetch, {row[2] for row in rows}))
    return {
        row[0]: codec.decode(Partition, b"".join(pieces[5 * n : 5 * n + 5])) for n, row in enumerate(rows)
    }


async def existing(tx: Transaction, layout: Layout, wanted: Iterable[str]) -> list[str]:
    return [row[0] for row in await tx.fetch(*query(layout, by_names(wanted), "name"))]


async def insert(tx: Transaction, layout: Layout, partitions: dict[str, Any]) -> None:
    usual, rows, digests = layout.usual_place(""), [], dict[bytes, bytes]()
    for name, partition in partitions.items():
        location, partition.sd.location = partition.sd.location, None
        shared = codec.encode(partition.sd)
        partition.sd.location = location
        digest = digests.get(shared) or digests.setdefault(shared, _digest(shared))
        own = Partition(
            partition.values,
            None,
            None,
            partition.createTime,
            partition.lastAccessTime,
            None,
            partition.parameters,
        )
        values = zip(layout.keys, partition.values, strict=True)
        sort_keys = [key.sort_key(value or names.NULL_PARTITION) for key, value in values]
        places = (None, None) if location in (None, usual + name) else (location, locations.resolve(location))
        rows.append((layout.id, name, sort_keys, *places, digest, codec.encode(own).removesuffix(STOP)))
    await _store_descriptors(tx, digests)
    await tx.copy(hive_partitions, rows)


async def remove(tx: Transaction, layout: Layout, wanted: Iterable[str]) -> None:
    await tx.run(delete(hive_partitions).where(_P.table_id == layout.id, among(_P.name, wanted)))


async def placed(tx: Transaction, table: StoredTable) -> list[str]:
    """The locations of the partitions that are not at their usual place."""
    return await tx.values(select(_P.location).where(_P.table_id == table.id, _P.folder.is_not(None)))


async def pin(tx: Transaction, table: StoredTable) -> None:
    """Keeps partitions where they are when their table is pointed elsewhere, as Hive does."""
    if (location := table.layout.location) and table.layout.keys:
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
    for digest, stored in (await descriptors_of(tx.fetch, set(digests))).items():
        descriptor = codec.decode(StorageDescriptor, stored)
        descriptor.cols = columns
        encoded = codec.encode(descriptor)
        await _store_descriptors(tx, {encoded: _digest(encoded)})
        statement = update(hive_partitions).where(_P.table_id == table.id, _P.descriptor == digest)
        await tx.run(statement.values(descriptor=_digest(encoded)))


async def _store_descriptors(tx: Transaction, digests: dict[bytes, bytes]) -> None:
    # Sorted, so that two writers never wait for each other's.
    sql = """INSERT INTO hive_descriptors SELECT * FROM unnest($1::bytea[], $2::bytea[]) ORDER BY 1
        ON CONFLICT DO NOTHING"""
    await tx.fetch(sql, list(digests.values()), list(digests))


def _digest(encoded: bytes) -> bytes:
    return hashlib.sha256(encoded).digest()
