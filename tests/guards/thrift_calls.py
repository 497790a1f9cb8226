"""Arguments for Thrift's calls, made from their own declarations, which name the world's database `depot`."""

from hive_metastore import ThriftHiveMetastore, ttypes
from thrift.Thrift import TException, TType

from tests.support.hive import descriptor, fields

_NAMES = {
    "db_name dbname dbName database db_patterns table_db pktable_db fktable_db parent_db_name "
    "foreign_db_name Database.name GetDatabaseRequest.name DropDatabaseRequest.name get_database_args.name "
    "drop_database_args.name": "depot",
    "tbl_name tblName tableName table_name tablename name pktable_name fktable_name parent_tbl_name "
    "foreign_tbl_name": "t",
    "tbl_names tblNames": ["t"],
    "pattern tbl_patterns tableNamePattern": "*",
    "funcName functionName": "f",
    "part_name partName": "k=1",
    "names partNames": ["k=1"],
    "part_vals partVals partValues values partitionVals": ["1"],
    "col_name colName column_name pkcolumn_name fkcolumn_name": "id",
    "colNames": ["id"],
    "colType": "int",
    "filter": "k = 1",
    "get_table_names_by_filter_args.filter": 'hive_filter_field_params__note like ".*"',
    "constraintname pk_name": "the_key",
    "className user hostname user_name role_name roleName principal_name default_value "
    "check_expression": "any",
    "defaultValue": "",
    "tableType": "MANAGED_TABLE",
    "GetCatalogRequest.name engine": "hive",
    "get_config_value_args.name": "hive.weft.dataset.bound.t",
    "getMetaConf_args.key": "metastore.try.direct.sql",
    "setMetaConf_args.key": "weft.lineage",
    "setMetaConf_args.value": '{"datasets": ["depot.t"], "commit": null, "steps": {}}',
    "max_parts maxParts max_tables": -1,
    "lastEvent fromEventId": 0,
    "LockComponent.type LockComponent.level": 2,
    "cascade": True,
    "sd": descriptor(),
    "partitionKeys": fields("k int"),
    "ColumnStatisticsData.longStats": ttypes.LongColumnStatsData(0, 1, 0, 1),
    "FireEventRequest.data": ttypes.FireEventRequestData(ttypes.InsertEventRequestData(filesAdded=[])),
    "RequestPartsSpec.exprs Table.colStats Partition.colStats ShowLocksRequest.partname": None,
}
_VALUES = {name: value for names, value in _NAMES.items() for name in names.split()}
# Optional structs that only get in the way.
_LEFT_OUT = {"privileges", "creationMetadata", "fileMetadata", "dictionary", "projectionSpec", "capabilities"}


def arguments(method, **more):
    made = _struct(getattr(ThriftHiveMetastore, f"{method}_args"), _VALUES | more)
    return list(vars(made).values())


def _struct(kind, known):
    made, is_call = kind(), kind.__name__.endswith("_args")
    for _, sort, name, inner, _ in filter(None, kind.thrift_spec):
        key = f"{kind.__name__}.{name}" if f"{kind.__name__}.{name}" in known else name
        if kind is ttypes.ColumnStatisticsData and key == name:
            continue
        if sort == TType.STRUCT and name not in _LEFT_OUT and isinstance(known.get(key, ""), str):
            value = _struct(inner[0], known)
        elif key in known:
            value = known[key]
        elif sort == TType.LIST and inner[0] == TType.STRUCT and name not in _LEFT_OUT:
            is_wanted = "create_table" not in kind.__name__ and kind is not ttypes.CreateTableRequest
            value = [_struct(inner[1][0], known)] if is_wanted else []
        elif sort == TType.BOOL:
            value = False
        elif is_call:
            assert sort != TType.STRING, f"Give `{name}` of {kind.__name__} a value in {__file__}."
            value = [] if sort == TType.LIST else 1
        else:
            continue
        setattr(made, name, value)
    return made


def outcome(client, method, given):
    """The result, or the exception."""
    try:
        return getattr(client, method)(*given)
    except TException as error:
        return error


def is_refusal(result):
    absent = (ttypes.NoSuchObjectException, ttypes.NoSuchLockException, ttypes.UnknownTableException)
    # Where a call declares no better exception, NOT_FOUND is known only by its words.
    words = ("FORBIDDEN", "NOT_FOUND", "There is no")
    return isinstance(result, absent) or (isinstance(result, TException) and result.message.startswith(words))


def is_empty(result):
    if hasattr(result, "thrift_spec") and not isinstance(result, TException):
        return all(map(is_empty, vars(result).values()))
    return not result
