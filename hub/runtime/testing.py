"""Runs a workflow's unit tests. They touch no metastore and write no table."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.types import (
    ArrayType,
    DataType,
    DateType,
    DecimalType,
    MapType,
    NullType,
    StructType,
    TimestampType,
)

from hub.runtime.failures import failing_as
from hub.runtime.job import Case, Failed, Rows, Verdict
from hub.runtime.steps import check, column, evaluate, plain_sql

_NESTED = (ArrayType, MapType, StructType)
_MOST_SHOWN = 20
_FLOAT_DIGITS = 12
_WHOLE_DATE = r"^\s*\d{4}-\d\d?-\d\d?"


def run_case(shared: SparkSession, case: Case, sql: Callable[..., DataFrame] = plain_sql) -> Verdict:
    started, failure = time.monotonic(), None
    try:
        with failing_as("The test"):
            _run(shared.newSession(), case, sql)
    except Failed as error:
        failure = str(error)
    return Verdict(case.workflow, case.name, time.monotonic() - started, failure)


def _run(spark: SparkSession, case: Case, sql: Callable[..., DataFrame]) -> None:
    for key, value in case.plan.settings.items():
        spark.conf.set(key, value)
    views = {dataset: f"weft_input_{number}" for number, dataset in enumerate(case.inputs)}
    for dataset, (types, rows) in case.inputs.items():
        declared = ", ".join("`{}` {}".format(name.replace("`", "``"), kind) for name, kind in types.items())
        _typed(spark, rows, spark.createDataFrame([], declared).schema, dataset).createOrReplaceTempView(
            views[dataset]
        )
    frames = evaluate(spark, case.plan, views.__getitem__, sql=sql)
    differences = [_difference(spark, step, frames[step], rows) for step, rows in case.expected.items()]
    if any(differences):
        raise Failed("\n".join(filter(None, differences)))
    for output in case.plan.outputs:
        # A few rows say nothing of how many a real run has.
        check(frames[output.step], replace(output, min_rows=0))


def _typed(spark: SparkSession, rows: Rows, schema: StructType, owner: str) -> DataFrame:
    """Columns that the file leaves out are null. A value that does not fit its type is a failure."""
    types = {field.name.lower(): field.dataType for field in schema}
    for name in rows.columns:
        if name not in types:
            raise Failed(
                f"{rows.path}: {owner} has no column '{name}'. Its first line may name: {', '.join(types)}."
            )
    # From literals, so that no Python worker has to start.
    cells = [functions.lit(None).cast("string")] * len(rows.columns)
    structs = [
        functions.struct(
            functions.lit(line).alias("line"),
            *(functions.lit(v).cast("string").alias(f"c{n}") for n, v in enumerate(values)),
        )
        for line, values in rows.lines or [(0, [None] * len(cells))]
    ]
    text = spark.range(1 if rows.lines else 0, numPartitions=1).select(
        functions.inline(functions.array(*structs))
    )
    values = {name: _parsed(f"c{number}", types[name]) for number, name in enumerate(rows.columns)}
    misfits = [functions.col(f"c{n}").isNotNull() & value.isNull() for n, value in enumerate(values.values())]
    for (line, given), flags in zip(rows.lines, text.select(*misfits).collect() if misfits else []):
        for name, value, is_misfit in zip(rows.columns, given, flags):
            if is_misfit or (
                value
                and isinstance(types[name], _NESTED)
                and not _has_known_fields(json.loads(value), types[name])
            ):
                form = (
                    " Write dates as 2031-04-09."
                    if "date" in str(types[name]).lower() or "timestamp" in str(types[name]).lower()
                    else ""
                )
                raise Failed(
                    f"{rows.path}:{line}: {value!r} does not fit {name} {types[name].simpleString()}.{form}"
                )
    absent = {field.name: functions.lit(None).cast(field.dataType) for field in schema}
    return text.select(*(values.get(name.lower(), null).alias(name) for name, null in absent.items()))


def _has_known_fields(value: Any, kind: DataType) -> bool:
    """Spark ignores the keys that a struct lacks."""
    if isinstance(kind, StructType) and isinstance(value, dict):
        return all(key in kind.names and _has_known_fields(v, kind[key].dataType) for key, v in value.items())
    if isinstance(kind, MapType) and isinstance(value, dict):
        return all(_has_known_fields(item, kind.valueType) for item in value.values())
    if isinstance(kind, ArrayType) and isinstance(value, list):
        return all(_has_known_fields(item, kind.elementType) for item in value)
    return True


def _parsed(cell: str, kind: DataType) -> Column:
    if isinstance(kind, NullType):
        return functions.lit(None)
    if isinstance(kind, _NESTED):
        return functions.from_json(cell, kind, {"mode": "FAILFAST"})
    value = functions.expr(f"try_cast({cell} AS {kind.simpleString()})")
    # Spark would round the first, and take a lone year, or a date with anything after it, for the others.
    if isinstance(kind, DecimalType):
        return functions.when(value.cast("double") == functions.expr(f"try_cast({cell} AS double)"), value)
    if isinstance(kind, DateType):
        return functions.when(functions.col(cell).rlike(rf"{_WHOLE_DATE}([ T]00:00(:00)?)?\s*$"), value)
    return (
        functions.when(functions.col(cell).rlike(_WHOLE_DATE), value)
        if isinstance(kind, TimestampType)
        else value
    )


def _difference(spark: SparkSession, step: str, actual: DataFrame, rows: Rows) -> str | None:
    """Rows are compared in any order, on the columns that the file names."""
    expected = _typed(spark, rows, actual.schema, f"the step {step}")
    names = rows.columns or actual.columns
    wanted, got = (
        Counter(tuple(map(_shown, row)) for row in frame.select(*map(column, names)).collect())
        for frame in (expected, actual)
    )
    missing, extra = sorted((wanted - got).elements()), sorted((got - wanted).elements())
    if not missing and not extra:
        return None
    marked = [("-", *row) for row in missing[:_MOST_SHOWN]] + [("+", *row) for row in extra[:_MOST_SHOWN]]
    table = [(" ", *names), *sorted(marked, key=lambda row: (row[1], row[0] == "+"))]
    widths = [max(map(len, cells)) for cells in zip(*table)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    return "\n".join(
        [
            f"{rows.path}: {len(missing)} rows missing (-), {len(extra)} unexpected (+).",
            *lines,
        ]
    )


def _shown(value: Any, is_nested: bool = False) -> str:
    """Two values are equal when they are shown alike."""
    if isinstance(value, float):
        return f"{value + 0:.{_FLOAT_DIGITS}g}"
    if isinstance(value, str):
        is_plain = (
            value == value.strip()
            and value.isprintable()
            and value not in ("", "null")
            and value[0] not in "'\""
        )
        return value if is_plain and not is_nested else repr(value)
    if isinstance(value, dict):
        return (
            "{" + ", ".join(sorted(f"{_shown(k, True)}: {_shown(v, True)}" for k, v in value.items())) + "}"
        )
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(_shown(item, True) for item in value) + "]"
    return "null" if value is None else str(value)
