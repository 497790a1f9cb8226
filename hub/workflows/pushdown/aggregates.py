"""The aggregate and window functions that are translated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from hub.workflows.pushdown.arithmetic import calculate, quotient
from hub.workflows.pushdown.dialects import Dialect
from hub.workflows.pushdown.functions import case, number_in
from hub.workflows.pushdown.types import BIGINT, BOOLEAN, DOUBLE, INT, Untranslatable, decimal
from hub.workflows.pushdown.values import NULL, Value, cast, equated, literal, require, sorted_by


@dataclass(frozen=True)
class Over:
    """Which rows a call takes."""

    dialect: Dialect
    window: str = ""
    is_distinct: bool = False
    condition: Value | None = None

    def call(self, name: str, value: Value) -> str:
        if self.condition:
            value = case(self.dialect, [self.condition], [value, NULL])
        return f"{name}({'DISTINCT ' * self.is_distinct}{value.sql}){self.window}"


def _count(over: Over, value: Value) -> Value:
    counted = Value(equated(over.dialect, value), value.type)
    return Value(over.dialect.cast(over.call("COUNT", counted), BIGINT), BIGINT)


def _count_if(over: Over, condition: Value) -> Value:
    return _count(over, case(over.dialect, [condition], [literal(over.dialect, 1), NULL]))


def _sum(over: Over, value: Value) -> Value:
    if not value.type.is_number:
        raise Untranslatable(f"this takes a number, and is given {value.type}. Cast it")
    if value.type.is_decimal:
        type_ = decimal(value.type.precision + 10, value.type.scale)
    else:
        type_ = BIGINT if value.type.is_integer else DOUBLE
    return Value(over.dialect.cast(over.call("SUM", cast(over.dialect, value, type_)), type_), type_)


def _average(over: Over, value: Value) -> Value:
    """With no values the sum is null, and so is its quotient by zero."""
    if value.type.is_decimal:
        type_ = decimal(value.type.precision + 4, value.type.scale + 4)
        return quotient(over.dialect, _sum(over, value), _count(over, value), type_)
    exact = cast(over.dialect, value, decimal(28, 0)) if value.type.is_integer else value
    count = Value(f"NULLIF({_count(over, value).sql}, 0)", BIGINT)
    return calculate(over.dialect, "/", cast(over.dialect, _sum(over, exact), DOUBLE), count)


def _extreme(name: str, over: Over, value: Value) -> Value:
    if value.type == BOOLEAN:
        return _logical("bool_and" if name == "MIN" else "bool_or", over, value)
    return Value(over.call(name, Value(sorted_by(over.dialect, value), value.type)), value.type)


def _logical(name: str, over: Over, value: Value) -> Value:
    condition = Value(require(over.dialect, value, BOOLEAN), BOOLEAN)
    return Value(over.call(over.dialect.spell(name), condition), BOOLEAN)


def _spread(name: str, over: Over, value: Value) -> Value:
    return Value(over.call(over.dialect.spell(name), cast(over.dialect, value, DOUBLE)), DOUBLE)


def _rank(name: str, over: Over) -> Value:
    return Value(over.dialect.cast(f"{name}(){over.window}", INT), INT)


def _ntile(over: Over, parts: Value) -> Value:
    return Value(over.dialect.cast(f"NTILE({number_in(parts, 1)}){over.window}", INT), INT)


def _neighbour(
    name: str, over: Over, value: Value, rows: Value | None = None, default: Value = NULL
) -> Value:
    arguments = [over.dialect.cast(value.sql, value.type), str(number_in(rows, 0) if rows else 1)]
    if default != NULL:
        over.dialect.spell("a default for lag or lead")
        arguments.append(cast(over.dialect, default, value.type).sql)
    return Value(f"{name}({', '.join(arguments)}){over.window}", value.type)


def _edge(name: str, over: Over, value: Value) -> Value:
    return Value(f"{name}({over.dialect.cast(value.sql, value.type)}){over.window}", value.type)


AGGREGATES: dict[str, Callable[..., Value]] = {
    "count": _count,
    "count_if": _count_if,
    "sum": _sum,
    **dict.fromkeys(("avg", "mean"), _average),
    **{name: partial(_extreme, name.upper()) for name in ("min", "max")},
    **{name: partial(_logical, name) for name in ("bool_and", "bool_or")},
    **{name: partial(_spread, name) for name in ("stddev_samp", "stddev_pop", "var_samp", "var_pop")},
    "stddev": partial(_spread, "stddev_samp"),
    "variance": partial(_spread, "var_samp"),
}
# These need a window. The first kind takes no frame.
RANKINGS: dict[str, Callable[..., Value]] = {
    **{name: partial(_rank, name.upper()) for name in ("row_number", "rank", "dense_rank")},
    "ntile": _ntile,
    **{name: partial(_neighbour, name.upper()) for name in ("lag", "lead")},
}
EDGES: dict[str, Callable[..., Value]] = {
    name: partial(_edge, name.upper()) for name in ("first_value", "last_value")
}
