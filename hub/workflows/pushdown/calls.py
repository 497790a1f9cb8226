"""Translates a call, with its DISTINCT, FILTER and window."""

import re
from collections.abc import Callable
from dataclasses import replace
from inspect import signature

from sqlglot import exp

from hub.tracing.syntax import call_name, integer_in
from hub.workflows.pushdown.aggregates import AGGREGATES, EDGES, RANKINGS, Over
from hub.workflows.pushdown.dialects import Dialect
from hub.workflows.pushdown.functions import FUNCTIONS
from hub.workflows.pushdown.scopes import Scope
from hub.workflows.pushdown.syntax import at, only, unknown
from hub.workflows.pushdown.types import Untranslatable
from hub.workflows.pushdown.values import Value, as_key, grouped_by, sorted_by

Translate = Callable[[exp.Expr, Scope], Value]


def translate_call(node: exp.Expr, scope: Scope, translate: Translate) -> Value:
    window = node if isinstance(node, exp.Window) else None
    filtered = node.this if window else node
    call = filtered.this if isinstance(filtered, exp.Filter) else filtered
    if not (name := call_name(call)):
        raise unknown(call)
    arguments = call.expressions
    if name in FUNCTIONS and call is node:
        return apply(name, FUNCTIONS[name], scope.dialect, [translate(one, scope) for one in arguments])
    rules = AGGREGATES | (RANKINGS | EDGES if window and call is filtered else {})
    if name not in rules:
        raise Untranslatable(f"{name}() has no faithful translation. Write it another way")
    if is_distinct := len(arguments) == 1 and isinstance(arguments[0], exp.Distinct):
        arguments = arguments[0].expressions
        if window or name == "count_if":
            raise unknown(node)
    if name == "count" and arguments == [exp.Star()] and not is_distinct:
        arguments = [exp.Literal.number(1)]
    inside = scope if window else replace(scope, preferred=[])
    over = Over(
        scope.dialect,
        _window(window, scope, translate, name) if window else "",
        is_distinct,
        None if call is filtered else translate(filtered.expression.this, inside),
    )
    return apply(name, rules[name], over, [translate(one, inside) for one in arguments])


def apply(name: str, rule: Callable[..., Value], first: Dialect | Over, arguments: list[Value]) -> Value:
    try:
        signature(rule).bind(first, *arguments)
    except TypeError:
        raise Untranslatable(
            f"{name}() with {len(arguments)} arguments has no faithful translation. Write it another way"
        ) from None
    try:
        result = rule(first, *arguments)
    except Untranslatable as refusal:
        raise Untranslatable(re.sub(r"^this (?=is|takes)", f"{name}() ", str(refusal))) from None
    # Spark takes no call for a constant.
    return Value(result.sql, result.type)


def has_aggregate(node: exp.Expr) -> bool:
    inside = node.walk(prune=lambda part: isinstance(part, exp.Query))
    return any(call_name(part) in AGGREGATES for part in inside)


def ordering(dialect: Dialect, ordered: exp.Expr, value: Value) -> str:
    """The parser has filled in where Spark puts nulls. Settings may move a platform's default."""
    with at(ordered):
        only(ordered, "this", "desc", "nulls_first")
        direction = " DESC" if ordered.args.get("desc") else ""
        nulls = "FIRST" if ordered.args["nulls_first"] else "LAST"
        return f"{sorted_by(dialect, as_key(dialect, value))}{direction} NULLS {nulls}"


def _window(window: exp.Expr, scope: Scope, translate: Translate, name: str) -> str:
    if window.args.get("alias"):
        only(window, "this", "alias", "over")
        if window.alias not in scope.windows:
            raise Untranslatable(f"there is no window {window.alias}. Define it")
        window = scope.windows[window.alias]
        only(window, "this", "partition_by", "order", "spec")
    dialect, clauses = scope.dialect, []
    if keys := [translate(key, scope) for key in window.args.get("partition_by") or ()]:
        clauses.append(f"PARTITION BY {', '.join(grouped_by(dialect, keys))}")
    if order := window.args.get("order"):
        sorts = [ordering(dialect, one, translate(one.this, scope)) for one in order.expressions]
        clauses.append(f"ORDER BY {', '.join(sorts)}")
    frame = window.args.get("spec")
    if not order and (name not in AGGREGATES or frame):
        raise Untranslatable("with no ORDER BY, this could take other rows than on Spark. Add one")
    if frame:
        only(frame, "kind", "start", "start_side", "end", "end_side")
        if frame.text("kind").upper() != "ROWS":
            raise Untranslatable("only a ROWS frame is translated. Use that, or none")
        clauses.append(f"ROWS BETWEEN {_bound(frame, 'start')} AND {_bound(frame, 'end')}")
    elif order and name not in RANKINGS:
        dialect.spell("a default window frame")
        clauses.append("RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW")
    return f" OVER ({' '.join(clauses)})"


def _bound(frame: exp.Expr, which: str) -> str:
    rows = frame.args.get(which) or "CURRENT ROW"
    if isinstance(rows, exp.Expr) and (rows := integer_in(rows)) is None:
        raise Untranslatable("a frame is translated for a literal number of rows. Write one")
    return f"{rows} {frame.text(f'{which}_side')}".strip().upper()
