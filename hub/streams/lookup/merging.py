"""Merges a view's partial rows in DuckDB, which is handed Arrow data and can reach no file."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb
from datasketches import hll_sketch, hll_union, tgt_hll_type

from hub.errors import Invalid, LimitExceeded
from hub.workflows.streams.view_plan import ESTIMATE, ViewPlan

_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "1GB",
    # Each look-up works in its own thread, and no others are started.
    "threads": 1,
}


def merged(plan: ViewPlan, partials: Any) -> Any:
    """In the order of the keys: those, and then the view's columns."""
    keys = [key.name for key in plan.keys]
    # A group that HAVING drops must not fail, as it would not in Spark.
    columns = [
        f"CASE WHEN {plan.duckdb_having} THEN {column.duckdb_sql} END AS c{number}"
        for number, column in enumerate(plan.columns)
    ]
    grouping = f"GROUP BY {', '.join(keys)}" if keys else ""
    sql = f"SELECT {', '.join([*keys, *columns])} FROM partials {grouping} HAVING {plan.duckdb_having}"
    with reading(partials) as connection:
        return connection.sql(f"{sql} {_order(plan)}").to_arrow_table()


def first_keys(plan: ViewPlan, partials: Any, most: int) -> Any:
    with reading(partials) as connection:
        sql = f"SELECT DISTINCT * FROM partials {_order(plan)} LIMIT {most}"
        return connection.sql(sql).to_arrow_table()


@contextmanager
def reading(partials: Any) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with _database().cursor() as connection:
            yield connection.register("partials", partials)
    except duckdb.OutOfMemoryException:
        raise LimitExceeded("This look-up needs too much memory. Give more of the key, or use SQL.") from None
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        cause = str(error).splitlines()[0].rstrip(".!")
        raise Invalid(f"The view's SQL fails for one of these rows. {cause}. Correct the view.") from None


def _order(plan: ViewPlan) -> str:
    return f"ORDER BY {', '.join(f'{key.name} NULLS FIRST' for key in plan.keys)}" if plan.keys else ""


@cache
def _database() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config=_SETTINGS)
    connection.create_function(ESTIMATE, _estimate, [duckdb.sqltype("BLOB[]")], duckdb.sqltype("BIGINT"))
    return connection.execute("SET GLOBAL TimeZone = 'UTC'; SET lock_configuration = true")


def _estimate(serialized: list[bytes]) -> int:
    sketches = list(map(hll_sketch.deserialize, serialized))
    union = hll_union(min(sketch.lg_config_k for sketch in sketches))
    for sketch in sketches:
        union.update(sketch)
    # As the serving view does, so that the order of the sketches does not count.
    union.update(union.get_result(tgt_hll_type.HLL_8))
    return math.floor(float(union.get_estimate()) + 0.5)
