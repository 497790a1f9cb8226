"""The calls on tables, their constraints and their column statistics."""

from typing import Any

from hive_metastore import ttypes

from hub.hms_thrift.handlers import (
    WITH_CONTEXT,
    Calls,
    Handler,
    context_in,
    holding_list,
    holding_struct,
    needed,
    request,
    table_in,
    twins,
)
from hub.metastore import constraints, databases, names, statistics, table_reads, tables
from hub.metastore.context import Metastore
from hub.metastore.statistics import WHOLE_TABLE


def _constraints_in(given: Any) -> constraints.BySort:
    return {sort: getattr(given, sort) or [] for sort in constraints.SORTS}


async def _get_constraints(ms: Metastore, given: Any) -> constraints.BySort:
    if not isinstance(given, ttypes.ForeignKeysRequest):
        return await constraints.get(ms, table_in(given))
    table = given.foreign_tbl_name and names.table(given.foreign_db_name, given.foreign_tbl_name)
    return await constraints.get(
        ms, table, given.parent_tbl_name and names.table(given.parent_db_name, given.parent_tbl_name)
    )


def _constraint_calls(name: str) -> Calls:
    sort = constraints.SORTS[name]
    return {
        sort.add: request(lambda ms, r: constraints.add(ms, name, next(iter(vars(r).values())) or [])),
        sort.get: request(_get_constraints, lambda found: sort.response(found[name])),
    }


async def _get_table_meta(ms: Metastore, args: Any) -> list[Any]:
    return await table_reads.summaries(
        ms, await databases.list_names(ms, args.db_patterns), args.tbl_patterns, args.tbl_types
    )


async def _get_tables_ext(ms: Metastore, given: Any) -> list[Any]:
    found = await table_reads.list_names(ms, given.database, given.tableNamePattern)
    return [
        ttypes.ExtendedTableInfo(name) for name in found[: given.limit if (given.limit or 0) > 0 else None]
    ]


def _columns(*, with_keys: bool) -> Handler:
    return lambda ms, given: table_reads.columns(ms, table_in(given), with_keys=with_keys)


def _put_statistics(ms: Metastore, given: Any) -> Any:
    return statistics.put(ms, given.colStats or [], merge=bool(given.needMerge))


CALLS: Calls = {
    "get_table": lambda ms, a: table_reads.get(ms, names.table(a.dbname, a.tbl_name)),
    "get_table_req": request(lambda ms, r: table_reads.get(ms, table_in(r)), holding_struct),
    "get_table_objects_by_name": lambda ms, a: table_reads.get_many(ms, a.dbname, a.tbl_names),
    "get_table_objects_by_name_req": request(
        lambda ms, r: table_reads.get_many(ms, r.dbName, r.tblNames, r.tablesPattern), holding_list
    ),
    "get_all_tables": lambda ms, a: table_reads.list_names(ms, a.db_name),
    "get_tables": lambda ms, a: table_reads.list_names(ms, a.db_name, a.pattern),
    "get_tables_by_type": lambda ms, a: table_reads.list_names(ms, a.db_name, a.pattern, a.tableType),
    "get_tables_ext": request(_get_tables_ext),
    "get_table_meta": _get_table_meta,
    "get_table_names_by_filter": lambda ms, a: table_reads.names_by_filter(
        ms, a.dbname, a.filter, a.max_tables
    ),
    "get_fields_req": request(_columns(with_keys=False), ttypes.GetFieldsResponse),
    "get_schema_req": request(_columns(with_keys=True), ttypes.GetSchemaResponse),
    "create_table_with_constraints": lambda ms, a: tables.create(ms, a.tbl, _constraints_in(a)),
    "create_table_req": request(
        lambda ms, r: tables.create(ms, needed(r.table, "the table"), _constraints_in(r))
    ),
    "alter_table_with_cascade": lambda ms, a: tables.alter(
        ms, table_in(a), a.new_tbl, {"CASCADE": str(a.cascade)}
    ),
    "alter_table_req": request(
        lambda ms, r: tables.alter(ms, table_in(r), needed(r.table, "the table"), context_in(r)),
        lambda _: ttypes.AlterTableResponse(),
    ),
    **twins(
        WITH_CONTEXT,
        {
            "get_fields": _columns(with_keys=False),
            "get_schema": _columns(with_keys=True),
            "create_table": lambda ms, a: tables.create(ms, a.tbl),
            "alter_table": lambda ms, a: tables.alter(ms, table_in(a), a.new_tbl, context_in(a)),
            "drop_table": lambda ms, a: tables.drop(ms, table_in(a), delete_data=a.deleteData),
        },
    ),
    # Constraints
    **{method: handler for name in constraints.SORTS for method, handler in _constraint_calls(name).items()},
    "get_all_table_constraints": request(
        _get_constraints,
        lambda found: ttypes.AllTableConstraintsResponse(ttypes.SQLAllTableConstraints(**found)),
    ),
    "drop_constraint": request(
        lambda ms, r: constraints.drop(ms, table_in(r), needed(r.constraintname, "a name"))
    ),
    # Column statistics
    "get_table_statistics_req": request(
        lambda ms, r: statistics.get(ms, table_in(r), [WHOLE_TABLE], r.colNames or []),
        lambda found: ttypes.TableStatsResult(found.get(WHOLE_TABLE, [])),
    ),
    "get_partitions_statistics_req": request(
        lambda ms, r: statistics.get(ms, table_in(r), r.partNames or [], r.colNames or []),
        ttypes.PartitionsStatsResult,
    ),
    "get_table_column_statistics": lambda ms, a: statistics.get_one(ms, table_in(a), WHOLE_TABLE, a.col_name),
    "get_partition_column_statistics": lambda ms, a: statistics.get_one(
        ms, table_in(a), a.part_name, a.col_name
    ),
    "update_table_column_statistics": lambda ms, a: statistics.put(ms, [a.stats_obj]),
    "update_partition_column_statistics": lambda ms, a: statistics.put(ms, [a.stats_obj]),
    "update_table_column_statistics_req": request(_put_statistics, ttypes.SetPartitionsStatsResponse),
    "update_partition_column_statistics_req": request(_put_statistics, ttypes.SetPartitionsStatsResponse),
    "set_aggr_stats_for": request(_put_statistics),
    "delete_table_column_statistics": lambda ms, a: statistics.remove(
        ms, table_in(a), WHOLE_TABLE, a.col_name
    ),
    "delete_partition_column_statistics": lambda ms, a: statistics.remove(
        ms, table_in(a), a.part_name, a.col_name
    ),
}
