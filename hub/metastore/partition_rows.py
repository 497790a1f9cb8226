"""How partitions are stored, and how a reply is put together from the stored bytes.

Thrift takes a struct's fields in any order. So a reply needs no decoding: it is the partition's own
bytes, then its location, its shared descriptor, and its table's name.
"""

import hashlib
from collections.abc import Awaitable, Callable, Iterable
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

_P = hive_partitions.c
_DATABASE_FIELD, _TABLE_FIELD, _CATALOG_FIELD = 2, 3, 9
# The header of the descriptor, and in it, that of the location.
_BEFORE_LOCATION = codec.field_header(TType.STRUCT, 6) + codec.field_header(TType.STRING, 2)

# By digest, so an entry can never be out of date.
_descriptors: dict[bytes, bytes] = {}
_MOST_CACHED_BYTES = 8 * 2**20


def names_query(layout: Layout, which: Which, limit: int | None = None) -> tuple[Any, ...]:
    """The arguments for `fetch`."""
    return _query(layout, which, limit, lambda _: "name")


def heads_query(
    layout: Layout, which: Which, limit: int | None = None, *, with_names: bool = False
) -> tuple[Any, ...]:
    """Each row is a Partition's bytes up to its location, and the digest of the descriptor that ends it."""

    def columns(selection: Selection) -> str:
        usual = selection.bind(layout.usual_place(""))
        place = f"textsend(coalesce(location, {usual} || name))"
        size = f"coalesce(octet_length(location), octet_length({usual}) + octet_length(name))"
        head = f"encoded || '\\x{_BEFORE_LOCATION.hex()}'::bytea || int4send({size}) || {place}"
        return f"{head}, descriptor{', name' if with_names else ''}"

    return _query(layout, which, limit, columns)


async def endings(fetch: Fetch, layout: Layout, digests: set[bytes]) -> dict[bytes, bytes]:
    """What follows each head, by its digest."""
    owner = string_field(_DATABASE_FIELD, layout.database) + string_field(_TABLE_FIELD, layout.name)
    owner += string_field(_CATALOG_FIELD, names.CATALOG) + STOP
    return {digest: encoded + owner for digest, encoded in (await _descriptors_of(fetch, digests)).items()}


def _query(
    layout: Layout, which: Which, limit: int | None, columns: Callable[[Selection], str]
) -> tuple[Any, ...]:
    which(selection := Selection(layout.keys))
    limited = "" if limit is None else f" LIMIT {int(limit)}"
    sql = f"SELECT {columns(selection)} FROM hive_partitions WHERE {selection.sql} ORDER BY name{limited}"
    return sql, layout.id, *selection.values


async def _descriptors_of(fetch: Fetch, digests: set[bytes]) -> dict[bytes, bytes]:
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
    rows = await fetch(*heads_query(layout, which, limit, with_names=True))
    ending = await endings(fetch, layout, {row[1] for row in rows})
    return {name: codec.decode(Partition, head + ending[digest]) for head, digest, name in rows}


async def existing(tx: Transaction, layout: Layout, wanted: Iterable[str]) -> list[str]:
    return [row[0] for row in await tx.fetch(*names_query(layout, by_names(wanted)))]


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
    for digest, stored in (await _descriptors_of(tx.fetch, set(digests))).items():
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
