"""Reading a table's partitions: all, by name, by leading values or by filter."""

from collections.abc import Callable, Sequence

from sqlalchemy import ColumnElement, and_, func, select, true

from hub.errors import Invalid, NotFound
from hub.metastore import codec, lookup, names, partition_rows
from hub.metastore.codec import Encoded
from hub.metastore.context import Metastore
from hub.metastore.filters import compile_filter
from hub.metastore.partition_keys import PartitionKey, keys_of
from hub.metastore.schema import hive_partitions

# Which partitions, once the table's keys are known.
Which = Callable[[Sequence[PartitionKey]], ColumnElement[bool]]


def everything(_: Sequence[PartitionKey]) -> ColumnElement[bool]:
    return true()


def by_filter(text: str) -> Which:
    return lambda keys: compile_filter(text, keys)


def by_names(partition_names: Sequence[str]) -> Which:
    return lambda _: partition_rows.named(partition_names)


def by_values(values: Sequence[str]) -> Which:
    return lambda keys: hive_partitions.c.name == names.partition([key.name for key in keys], values)


def by_partial_values(values: Sequence[str]) -> Which:
    """Values go by position and are compared exactly. An empty or missing one matches anything."""

    def condition(keys: Sequence[PartitionKey]) -> ColumnElement[bool]:
        if len(values) > len(keys):
            raise Invalid(f"{len(values)} partition values were given, and the table has {len(keys)} keys.")
        terms: list[ColumnElement[bool]] = [true()]
        for key, value in zip(keys, values, strict=False):
            if value:
                part = func.split_part(hive_partitions.c.name, "/", key.position)
                # The index narrows the search, but it takes 01 and 1 for the same integer.
                terms += [key.column == key.sort_key(value), part == names.partition_part(key.name, value)]
        return and_(*terms)

    return condition


async def get_many(ms: Metastore, table_name: str, which: Which, most: int = -1) -> Encoded:
    return codec.struct_list(await _read(ms, table_name, which, most))


async def get_one(ms: Metastore, table_name: str, which: Which) -> Encoded:
    found = await _read(ms, table_name, which, 1)
    if not found:
        raise NotFound(f"The table {table_name} has no such partition.")
    return Encoded(found[0])


async def list_names(ms: Metastore, table_name: str, which: Which, most: int = -1) -> list[str]:
    async with ms.session.read() as tx:
        table = await lookup.table(ms, tx, table_name)
        statement = select(hive_partitions.c.name).where(
            hive_partitions.c.table_id == table.id, which(keys_of(table.hive))
        )
        return await tx.values(statement.order_by(hive_partitions.c.name).limit(_limit(most)))


async def _read(ms: Metastore, table_name: str, which: Which, most: int) -> list[bytes]:
    async with ms.session.read() as tx:
        table = await lookup.table(ms, tx, table_name)
        return await partition_rows.read(tx, table, which(keys_of(table.hive)), _limit(most))


def _limit(most: int) -> int | None:
    return None if most < 0 else most
