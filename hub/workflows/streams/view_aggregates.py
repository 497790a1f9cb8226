"""The aggregates that merge: what a segment stores for each, and how its value follows from that."""

import math
import re
from dataclasses import dataclass

from sqlglot import exp

from hub.tracing.function_names import AGGREGATES, names
from hub.tracing.syntax import call_name
from hub.workflows.pushdown.arithmetic import quotient
from hub.workflows.pushdown.dialects import dialect_named
from hub.workflows.pushdown.types import BIGINT, BOOLEAN, DOUBLE, Type, decimal
from hub.workflows.pushdown.values import Value
from hub.workflows.streams.view_fields import Fields
from hub.workflows.streams.view_plan import ESTIMATE
from hub.workflows.streams.view_syntax import Refusal, spark_sql

DUCKDB = dialect_named("duckdb")

_EXTREMES = {"min": "min", "max": "max"}
_LOGICAL = {"bool_and": "min", "every": "min", "bool_or": "max", "any": "max", "some": "max"}
_MERGING = {*_EXTREMES, *_LOGICAL, "count", "count_if", "sum", "avg", "mean", "approx_count_distinct"}
_REASONS = {
    names("median mode percentile percentile_approx percentile_cont percentile_disc approx_percentile"): (
        "needs all the values at once. Count by bucket instead, with a key such as floor(x / 10)"
    ),
    names("first first_value last last_value any_value min_by max_by"): (
        "depends on the order in which facts are read. Use min or max"
    ),
    names("collect_list collect_set collect_union array_agg listagg string_agg"): (
        "grows with the facts. Make the value a key, and collect it in a query of the view"
    ),
    names("std stddev stddev_pop stddev_samp variance var_pop var_samp"): (
        "is not kept in parts. Keep count(x), sum(x) and sum(x * x), and work it out in a query of the view"
    ),
}
_OTHER_REASON = "is not kept in parts. Use count, count_if, sum, min, max, avg or approx_count_distinct"
_OTHER_AGGREGATES = re.compile(r".*_agg(_.*)?|approx_top_k_(accumulate|combine)|vector_(avg|sum)")
# A sketch has 2 ** bits registers, and an error of about 1.04 / sqrt(registers).
_LEAST_BITS, _LEAST_ERROR = 12, 0.005
_MOST_PLACES = 18


@dataclass(frozen=True)
class Partial:
    name: str
    type: Type
    of_facts: str
    # An aggregate over the column itself.
    merged: str


@dataclass(frozen=True)
class Final:
    """An aggregate's value, as aggregates over partials."""

    spark_sql: str
    duckdb: Value


def is_aggregate(node: exp.Expr) -> bool:
    name = call_name(node)
    return isinstance(node, exp.Filter) or name in AGGREGATES or bool(_OTHER_AGGREGATES.fullmatch(name))


def has_aggregate(node: exp.Expr) -> bool:
    return any(map(is_aggregate, node.walk()))


class Aggregates:
    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self.partials: dict[str, Partial] = {}

    def final(self, node: exp.Expr) -> Final:
        call = node.this if isinstance(node, exp.Filter) else node
        name = _checked_name(call)
        if any(map(has_aggregate, [*call.expressions, *_filters(node)])):
            raise Refusal(node, "an aggregate cannot hold another. Aggregate again in a query of the view.")
        for condition in [*(call.expressions if name == "count_if" else []), *_filters(node)]:
            self._fields.require_condition(condition)
        only = "".join(f" FILTER (WHERE {spark_sql(condition)})" for condition in _filters(node))
        argument, text = call.expressions[0], ", ".join(map(spark_sql, call.expressions))
        if name in ("count", "count_if"):
            return self._count(f"{name}({'1' if text == '*' else text}){only}")
        if name == "approx_count_distinct":
            return self._distinct(spark_sql(argument), _bits(call), only)
        type_ = self._fields.type_of(argument)
        if name in _EXTREMES or (name in _LOGICAL and type_ == BOOLEAN):
            how = (_EXTREMES | _LOGICAL)[name]
            return self._merged(how, f"{how}({text}){only}", type_)
        if name in _LOGICAL or not type_.is_number:
            raise Refusal(call, f"{name}() cannot take {type_}. Cast it.")
        if name == "sum":
            return self._sum(text, type_, only)
        if type_.is_decimal and type_.scale > _MOST_PLACES:
            raise Refusal(call, f"an average takes at most {_MOST_PLACES} decimal places. Cast it to fewer.")
        return self._average(text, type_, only)

    def _stored(self, of_facts: str, type_: Type, merging: str) -> Partial:
        name = f"a{len(self.partials)}"
        partial = Partial(
            name, type_, f"CAST({of_facts} AS {type_})", f"CAST({merging.format(name)} AS {type_})"
        )
        return self.partials.setdefault(of_facts, partial)

    def _merged(self, how: str, of_facts: str, type_: Type) -> Final:
        partial = self._stored(of_facts, type_, how + "({})")
        sql = f"{how}({partial.name})"
        return Final(partial.merged, Value(DUCKDB.cast(sql, type_) if how == "sum" else sql, type_))

    def _count(self, of_facts: str) -> Final:
        partial = self._stored(of_facts, BIGINT, "coalesce(sum({}), 0)")
        return Final(partial.merged, Value(partial.merged, BIGINT))

    def _sum(self, text: str, type_: Type, only: str) -> Final:
        whole = BIGINT if type_.is_integer else DOUBLE
        total = decimal(type_.precision + 10, type_.scale) if type_.is_decimal else whole
        return self._merged("sum", f"sum({text}){only}", total)

    def _average(self, text: str, type_: Type, only: str) -> Final:
        count = self._count(f"count({text}){only}")
        divisor, duckdb_divisor = (f"nullif({sql}, 0)" for sql in (count.spark_sql, count.duckdb.sql))
        if not type_.is_decimal:
            # As Spark does, so that integers cannot overflow.
            total = self._sum(text if type_ == DOUBLE else f"CAST({text} AS double)", DOUBLE, only)
            duckdb = Value(f"({total.duckdb.sql} / {duckdb_divisor})", DOUBLE)
            return Final(f"{total.spark_sql} / {divisor}", duckdb)
        total, result = self._sum(text, type_, only), decimal(type_.precision + 4, type_.scale + 4)
        # Spark's `/` would round before the cast does. Without the remainder it is exact, to one more place.
        dividend = f"CAST({total.spark_sql} AS decimal(32,{type_.scale}))"
        remainder = f"{dividend} % (CAST({divisor} AS decimal(14,0)) * 0.{1:0{result.scale + 1}})"
        return Final(
            f"CAST(({dividend} - {remainder}) / {divisor} AS {result})",
            quotient(DUCKDB, total.duckdb, Value(duckdb_divisor, BIGINT), result),
        )

    def _distinct(self, text: str, bits: int, only: str) -> Final:
        # A sketch takes few types, and passes over empty strings.
        hashed = f"CASE WHEN isnotnull({text}) THEN xxhash64({text}) END"
        partial = self._stored(f"hll_sketch_agg({hashed}, {bits}){only}", Type("binary"), "hll_union_agg({})")
        # A sketch's estimate depends on the order of its values, until it has been through a union of two.
        return Final(
            f"hll_sketch_estimate(hll_union({partial.merged}, {partial.merged}))",
            Value(f"coalesce({ESTIMATE}(list({partial.name})), 0)", BIGINT),
        )


def _filters(node: exp.Expr) -> list[exp.Expr]:
    return [node.expression.this] if isinstance(node, exp.Filter) else []


def _checked_name(call: exp.Expr) -> str:
    name, arguments = call_name(call), call.expressions
    if name not in _MERGING:
        reason = next((reason for group, reason in _REASONS.items() if name in group), _OTHER_REASON)
        raise Refusal(call, f"{name or 'this'}() does not merge: it {reason}.")
    if arguments and isinstance(arguments[0], exp.Distinct):
        remedy = "Use approx_count_distinct(), or make the value a key"
        raise Refusal(call, f"an exact DISTINCT does not merge: it needs every value seen so far. {remedy}.")
    if not arguments or len(arguments) > {"count": len(arguments), "approx_count_distinct": 2}.get(name, 1):
        raise Refusal(call, f"{name}() cannot take {len(arguments)} arguments. Give it one.")
    return name


def _bits(call: exp.Expr) -> int:
    if not (given := call.expressions[1:]):
        return _LEAST_BITS
    if not (
        isinstance(given[0], exp.Literal) and given[0].is_number and _LEAST_ERROR <= float(given[0].name) < 1
    ):
        raise Refusal(
            call, f"a relative error is a number from {_LEAST_ERROR} to below 1. Write one, or none."
        )
    return max(_LEAST_BITS, math.ceil(2 * math.log2(1.04 / float(given[0].name))))
