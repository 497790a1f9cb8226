"""Each Thrift method that is served, and the metastore operation that it stands for."""

from collections.abc import Awaitable, Callable
from typing import Any

from hive_metastore.ttypes import AddPartitionsResult
from thrift.Thrift import TType

from hub.metastore import codec, databases, functions, names, partitions, tables
from hub.metastore import partition_reads as reads
from hub.metastore.codec import Encoded
from hub.metastore.context import Metastore

Handler = Callable[[Metastore, Any], Awaitable[Any]]

_CONTEXT = "_with_environment_context"


def _table(args: Any) -> str:
    return names.table(args.db_name, args.tbl_name)


def _context(args: Any) -> dict[str, str]:
    context = getattr(args, "environment_context", None)
    return (context and context.properties) or {}


async def _constant(value: Any) -> Any:
    return value


async def _wrapped(thrift_type: int, value: Awaitable[Encoded]) -> Encoded:
    return codec.struct_of(thrift_type, await value)


async def _add_partitions(ms: Metastore, batch: list[Any]) -> list[Any]:
    return batch and await partitions.add(ms, names.table(batch[0].dbName, batch[0].tableName), batch)


async def _add_partition(ms: Metastore, args: Any) -> Any:
    return (await _add_partitions(ms, [args.new_part]))[0]


async def _add_and_count_partitions(ms: Metastore, args: Any) -> int:
    return len(await _add_partitions(ms, args.new_parts))


async def _add_partitions_req(ms: Metastore, args: Any) -> Any:
    request = args.request
    table = names.table(request.dbName, request.tblName)
    added = await partitions.add(ms, table, request.parts or [], if_not_exists=bool(request.ifNotExists))
    return AddPartitionsResult(added if request.needResult else None)


def _with(suffix: str, handlers: dict[str, Handler]) -> dict[str, Handler]:
    """These methods have a twin whose further arguments are optional."""
    return handlers | {method + suffix: handler for method, handler in handlers.items()}


CALLS: dict[str, Handler] = {
    "get_config_value": lambda _, a: _constant(a.defaultValue or ""),
    "flushCache": lambda *_: _constant(None),
    # Databases
    "get_database": lambda ms, a: databases.get(ms, a.name),
    "get_databases": lambda ms, a: databases.list_names(ms, a.pattern),
    "get_all_databases": lambda ms, _: databases.list_names(ms),
    "create_database": lambda ms, a: databases.create(ms, a.database),
    "alter_database": lambda ms, a: databases.alter(ms, a.dbname, a.db),
    "drop_database": lambda ms, a: databases.drop(ms, a.name, delete_data=a.deleteData, cascade=a.cascade),
    # Tables
    "get_table": lambda ms, a: tables.get(ms, names.table(a.dbname, a.tbl_name)),
    "get_table_req": lambda ms, a: _wrapped(
        TType.STRUCT, tables.get(ms, names.table(a.req.dbName, a.req.tblName))
    ),
    "get_table_objects_by_name": lambda ms, a: tables.get_many(ms, a.dbname, a.tbl_names),
    "get_all_tables": lambda ms, a: tables.list_names(ms, a.db_name),
    "get_tables": lambda ms, a: tables.list_names(ms, a.db_name, a.pattern),
    "get_tables_by_type": lambda ms, a: tables.list_names(ms, a.db_name, a.pattern, a.tableType),
    **_with(
        _CONTEXT,
        {
            "create_table": lambda ms, a: tables.create(ms, a.tbl),
            "alter_table": lambda ms, a: tables.alter(
                ms, names.table(a.dbname, a.tbl_name), a.new_tbl, _context(a)
            ),
            "drop_table": lambda ms, a: tables.drop(
                ms, names.table(a.dbname, a.name), delete_data=a.deleteData
            ),
        },
    ),
    # Partitions
    **_with(
        "_with_auth",
        {
            "get_partition": lambda ms, a: reads.get_one(ms, _table(a), reads.by_values(a.part_vals)),
            "get_partitions": lambda ms, a: reads.get_many(ms, _table(a), reads.everything, a.max_parts),
            "get_partitions_ps": lambda ms, a: reads.get_many(
                ms, _table(a), reads.by_partial_values(a.part_vals), a.max_parts
            ),
        },
    ),
    "get_partition_by_name": lambda ms, a: reads.get_one(ms, _table(a), reads.by_names([a.part_name])),
    "get_partitions_by_names": lambda ms, a: reads.get_many(ms, _table(a), reads.by_names(a.names)),
    "get_partitions_by_filter": lambda ms, a: reads.get_many(
        ms, _table(a), reads.by_filter(a.filter), a.max_parts
    ),
    "get_partition_names": lambda ms, a: reads.list_names(ms, _table(a), reads.everything, a.max_parts),
    "get_partition_names_ps": lambda ms, a: reads.list_names(
        ms, _table(a), reads.by_partial_values(a.part_vals), a.max_parts
    ),
    "partition_name_to_spec": lambda _, a: _constant(names.partition_spec(a.part_name)),
    "partition_name_to_vals": lambda _, a: _constant(list(names.partition_spec(a.part_name).values())),
    "partition_name_has_valid_characters": lambda *_: _constant(True),
    "add_partitions": _add_and_count_partitions,
    "add_partitions_req": _add_partitions_req,
    "rename_partition": lambda ms, a: partitions.rename(ms, _table(a), a.part_vals, a.new_part),
    **_with(
        _CONTEXT,
        {
            "add_partition": _add_partition,
            "alter_partition": lambda ms, a: partitions.alter(ms, _table(a), [a.new_part], _context(a)),
            "alter_partitions": lambda ms, a: partitions.alter(ms, _table(a), a.new_parts, _context(a)),
            "drop_partition": lambda ms, a: partitions.drop(
                ms, _table(a), a.part_vals, delete_data=a.deleteData
            ),
        },
    ),
    # Functions
    "get_function": lambda ms, a: functions.get(ms, a.dbName, a.funcName),
    "get_functions": lambda ms, a: functions.list_names(ms, a.dbName, a.pattern),
    "get_all_functions": lambda ms, _: _wrapped(TType.LIST, functions.get_all(ms)),
    "create_function": lambda ms, a: functions.create(ms, a.func),
    "alter_function": lambda ms, a: functions.alter(ms, a.dbName, a.funcName, a.newFunc),
    "drop_function": lambda ms, a: functions.drop(ms, a.dbName, a.funcName),
}
