"""The calls on partitions."""

from typing import Any

from hive_metastore import ttypes
from thrift.Thrift import TType

from hub.errors import Invalid
from hub.hms_thrift.handlers import (
    WITH_CONTEXT,
    Calls,
    constant,
    context_in,
    holding_list,
    needed,
    request,
    table_in,
    twins,
)
from hub.metastore import codec, lookup, names, partitions
from hub.metastore import partition_reads as reads
from hub.metastore.context import Metastore
from hub.metastore.partition_selection import by_filter, by_names, by_partial_values, by_values, everything

# The field `hasUnknownPartitions`, set: the client must filter what it gets.
_MAY_NOT_MATCH = codec.field_header(TType.BOOL, 2) + b"\1"
_NO_EXPRESSION = (None, b"", b"\xff")


def _no_expressions() -> Invalid:
    return Invalid("Weft never deserializes a Java expression. Name the partitions, or send a filter.")


async def _get_by_name(ms: Metastore, args: Any) -> Any:
    name = partitions.name_of(await lookup.layout(ms, table_in(args)), args.part_name)
    return await reads.get_one(ms, table_in(args), by_names([name]))


async def _get_names_req(ms: Metastore, given: Any) -> Any:
    if given.expr not in _NO_EXPRESSION or given.order:
        await lookup.layout(ms, table_in(given))
        raise _no_expressions()
    return await reads.list_names(ms, table_in(given), everything, given.maxParts)


async def _add(ms: Metastore, batch: list[Any]) -> list[Any]:
    return batch and await partitions.add(ms, table_in(batch[0]), batch)


async def _add_one(ms: Metastore, args: Any) -> Any:
    return (await _add(ms, [args.new_part]))[0]


async def _add_and_count(ms: Metastore, args: Any) -> int:
    return len(await _add(ms, args.new_parts))


async def _add_req(ms: Metastore, given: Any) -> Any:
    added = await partitions.add(
        ms, table_in(given), given.parts or [], if_not_exists=bool(given.ifNotExists)
    )
    return ttypes.AddPartitionsResult(added if given.needResult else None)


async def _drop_one(ms: Metastore, args: Any) -> bool:
    named = args.part_name if hasattr(args, "part_name") else args.part_vals
    return bool(await partitions.drop(ms, table_in(args), [named], delete_data=args.deleteData))


async def _drop_req(ms: Metastore, given: Any) -> Any:
    if needed(given.parts, "the partitions").names is None:
        raise _no_expressions()
    options = {"delete_data": bool(given.deleteData), "if_exists": bool(given.ifExists)}
    dropped = await partitions.drop(ms, table_in(given), given.parts.names, **options)
    return ttypes.DropPartitionsResult(dropped if given.needResult else None)


READS: Calls = {
    **twins(
        "_with_auth",
        {
            "get_partition": lambda ms, a: reads.get_one(ms, table_in(a), by_values(a.part_vals)),
            "get_partitions": lambda ms, a: reads.get_many(ms, table_in(a), everything, a.max_parts),
            "get_partitions_ps": lambda ms, a: reads.get_many(
                ms, table_in(a), by_partial_values(a.part_vals), a.max_parts
            ),
        },
    ),
    "get_partition_by_name": _get_by_name,
    "get_partitions_by_names": lambda ms, a: reads.get_many(ms, table_in(a), by_names(a.names)),
    "get_partitions_by_filter": lambda ms, a: reads.get_many(
        ms, table_in(a), by_filter(a.filter), a.max_parts
    ),
    "get_num_partitions_by_filter": lambda ms, a: reads.count(ms, table_in(a), by_filter(a.filter)),
    "get_partition_names": lambda ms, a: reads.list_names(ms, table_in(a), everything, a.max_parts),
    "get_partition_names_ps": lambda ms, a: reads.list_names(
        ms, table_in(a), by_partial_values(a.part_vals), a.max_parts
    ),
    "get_partition_req": request(
        lambda ms, r: reads.get_one(ms, table_in(r), by_values(r.partVals)), ttypes.GetPartitionResponse
    ),
    "get_partitions_req": request(
        lambda ms, r: reads.get_many(ms, table_in(r), everything, r.maxParts), holding_list
    ),
    "get_partitions_ps_with_auth_req": request(
        lambda ms, r: reads.get_many(ms, table_in(r), by_partial_values(r.partVals or []), r.maxParts),
        holding_list,
    ),
    "get_partitions_by_names_req": request(
        lambda ms, r: reads.get_many(ms, table_in(r), by_names(r.names or [])), holding_list
    ),
    "get_partition_names_req": request(_get_names_req),
    "get_partition_names_ps_req": request(
        lambda ms, r: reads.list_names(ms, table_in(r), by_partial_values(r.partValues or []), r.maxParts),
        holding_list,
    ),
    # The expression is a serialized Java object, which is never read.
    "get_partitions_by_expr": request(
        lambda ms, r: reads.get_many(ms, table_in(r), everything),
        lambda found: codec.struct_of(TType.LIST, found, _MAY_NOT_MATCH),
    ),
}

CALLS: Calls = READS | {
    "partition_name_to_spec": constant(lambda a: names.partition_spec(a.part_name)),
    "partition_name_to_vals": constant(lambda a: list(names.partition_spec(a.part_name).values())),
    "partition_name_has_valid_characters": constant(lambda _: True),
    "add_partitions": _add_and_count,
    "add_partitions_req": request(_add_req),
    "drop_partitions_req": request(_drop_req),
    "alter_partitions_req": request(
        lambda ms, r: partitions.alter(ms, table_in(r), r.partitions or [], context_in(r)),
        lambda _: ttypes.AlterPartitionsResponse(),
    ),
    "rename_partition": lambda ms, a: partitions.rename(ms, table_in(a), a.part_vals, a.new_part),
    "rename_partition_req": request(
        lambda ms, r: partitions.rename(ms, table_in(r), r.partVals, needed(r.newPart, "the partition")),
        lambda _: ttypes.RenamePartitionResponse(),
    ),
    **twins(
        WITH_CONTEXT,
        {
            "add_partition": _add_one,
            "append_partition": lambda ms, a: partitions.append(ms, table_in(a), a.part_vals),
            "append_partition_by_name": lambda ms, a: partitions.append(ms, table_in(a), a.part_name),
            "alter_partition": lambda ms, a: partitions.alter(ms, table_in(a), [a.new_part], context_in(a)),
            "alter_partitions": lambda ms, a: partitions.alter(ms, table_in(a), a.new_parts, context_in(a)),
            "drop_partition": _drop_one,
            "drop_partition_by_name": _drop_one,
        },
    ),
}
