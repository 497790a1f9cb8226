"""Translates an expression, if it is made of listed parts only."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlglot import exp

from hub.workflows.pushdown import calls
from hub.workflows.pushdown.arithmetic import calculate
from hub.workflows.pushdown.dialects import bounded
from hub.workflows.pushdown.functions import FUNCTIONS, case, like, negated
from hub.workflows.pushdown.scopes import Scope
from hub.workflows.pushdown.syntax import at, only, unknown
from hub.workflows.pushdown.types import BOOLEAN, DATE, MOST_DIGITS, Type, Untranslatable, common, decimal
from hub.workflows.pushdown.values import NULL, Value, cast, compare, equated, literal, require, unified

_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div"}
_COMPARISONS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_TYPES = {"TEXT": "string", "TIMESTAMPTZ": "timestamp", "TIMESTAMPNTZ": "timestamp_ntz"}
_TYPES |= {name: name.lower() for name in ("BOOLEAN", "SMALLINT", "INT", "BIGINT", "DOUBLE", "DATE")}
_INTERVALS = {"DAY": ("date_add", 1), "WEEK": ("date_add", 7), "MONTH": ("add_months", 1)}
_INTERVALS |= {"YEAR": ("add_months", 12)}
_PARTS = {"DOY": "dayofyear", "WEEK": "weekofyear"}
_PARTS |= {part: part.lower() for part in ("YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE")}


def translate(node: exp.Expr, scope: Scope) -> Value:
    with at(node):
        if type(node) not in _RULES:
            raise unknown(node)
        rule, *parts = _RULES[type(node)]
        only(node, "this", *parts)
        value: Value = rule(node, scope)
        bounded(value.sql)
        return value


def condition(node: exp.Expr, scope: Scope) -> str:
    with at(node):
        return require(scope.dialect, translate(node, scope), BOOLEAN)


def _literal(node: exp.Literal, scope: Scope, sign: str = "") -> Value:
    text = sign + node.name
    if not node.is_string:
        number = float(text) if "e" in text.lower() else Decimal(text) if "." in text else int(text)
        return literal(scope.dialect, number)
    written = scope.text[node.meta.get("start", 0) : node.meta.get("end", 0)]
    if not set(re.findall(r"\\(.)", written, re.DOTALL)) <= set("\\'\"nrt%_"):
        raise Untranslatable("this string has an escape that is not translated. Write the character itself")
    return literal(scope.dialect, text)


def _negative(node: exp.Neg, scope: Scope) -> Value:
    if isinstance(node.this, exp.Literal) and not node.this.is_string:
        return _literal(node.this, scope, "-")
    value = translate(node.this, scope)
    if node.this.meta.get("is_literal") and isinstance(value.constant, int):
        return replace(negated(scope.dialect, value), constant=-value.constant)
    return negated(scope.dialect, value)


def _column(node: exp.Column, scope: Scope) -> Value:
    return scope.find(".".join(part.name for part in node.parts[:-1]), node.name).read()


def _cast(node: exp.Cast, scope: Scope) -> Value:
    name, sizes = node.to.this.name, [int(size.name) for size in node.to.expressions if size.name.isdecimal()]
    if name == "DECIMAL" and MOST_DIGITS >= (sizes := [*(sizes or [10]), 0])[0] >= sizes[1]:
        type_ = decimal(sizes[0], sizes[1])
    elif name in _TYPES:
        type_ = Type(_TYPES[name])
    else:
        raise unknown(node)
    operand = translate(node.this, scope)
    is_whole_literal = node.meta.get("is_literal") and type_.is_integer
    return Value(
        cast(scope.dialect, operand, type_).sql, type_, operand.constant if is_whole_literal else None
    )


def _arithmetic(node: exp.Binary, scope: Scope) -> Value:
    sign, dialect, left = _ARITHMETIC[type(node)], scope.dialect, translate(node.left, scope)
    if left.type != DATE or sign not in "+-":
        return calculate(dialect, sign, left, translate(node.right, scope))
    if isinstance(interval := node.right, exp.Interval):
        unit = interval.text("unit").upper().removesuffix("S")
        if unit not in _INTERVALS or not re.fullmatch(r"-?[0-9]{1,6}", interval.name):
            raise unknown(interval)
        name, factor = _INTERVALS[unit]
        amount = literal(dialect, factor * int(interval.name))
    else:
        name, amount = "date_add", translate(node.right, scope)
        if amount.type == DATE:
            raise Untranslatable("the difference of two dates is an interval. Use datediff()")
    return FUNCTIONS[name](dialect, left, amount if sign == "+" else negated(dialect, amount))


def _pair(node: exp.Binary, scope: Scope) -> list[Value]:
    return [translate(node.left, scope), translate(node.right, scope)]


def _concatenation(node: exp.DPipe, scope: Scope) -> Value:
    if isinstance(node.right, exp.Add | exp.Sub):
        raise Untranslatable("Spark takes `||`, `+` and `-` from left to right. Add brackets")
    return FUNCTIONS["concat"](scope.dialect, *_pair(node, scope))


def _not(value: Value) -> Value:
    return Value(f"(NOT {value.sql})", BOOLEAN)


def _connective(node: exp.Connector, scope: Scope) -> Value:
    parts = [condition(part, scope) for part in node.flatten()]
    return Value(f"({f' {node.key.upper()} '.join(parts)})", BOOLEAN)


def _is(node: exp.Is, scope: Scope) -> Value:
    value, what = _pair(node, scope)
    if what == NULL:
        return FUNCTIONS["isnull"](scope.dialect, value)
    return compare(scope.dialect, "<=>", value, what)


def _between(node: exp.Between, scope: Scope) -> Value:
    value, low, high = (translate(node.args[key], scope) for key in ("this", "low", "high"))
    bounds = compare(scope.dialect, ">=", value, low), compare(scope.dialect, "<=", value, high)
    return Value(f"({bounds[0].sql} AND {bounds[1].sql})", BOOLEAN)


def _in(node: exp.In, scope: Scope) -> Value:
    dialect, value = scope.dialect, translate(node.this, scope)
    if query := node.args.get("query"):
        rows, item = _one_column(query, scope)
        type_ = common(value.type, item.type)
        sought, found = (equated(dialect, cast(dialect, one, type_)) for one in (value, item))
        return Value(f"({sought} IN (SELECT {found} FROM ({rows}) AS weft_rows))", BOOLEAN)
    values = unified(dialect, value, *(translate(item, scope) for item in node.expressions))
    sought, *items = (equated(dialect, one) for one in values)
    return Value(f"({sought} IN ({', '.join(items)}))", BOOLEAN)


def _one_column(query: exp.Expr, scope: Scope) -> tuple[str, Value]:
    rows = scope.subquery(query, scope)
    if len(rows.fields) != 1:
        raise Untranslatable("this subquery is translated with one column. Select one")
    return rows.sql, Value(rows.column_name(scope.dialect, 0), rows.fields[0].type)


def _scalar_subquery(node: exp.Subquery, scope: Scope) -> Value:
    rows, item = _one_column(node, scope)
    return Value(f"({rows})", item.type)


def _like(node: exp.Like | exp.Escape, scope: Scope) -> Value:
    test, escape = (node.this, node.expression.name) if isinstance(node, exp.Escape) else (node, "\\")
    if type(test) is not exp.Like or len(escape) != 1:
        raise unknown(node)
    value, pattern = _pair(test, scope)
    matches = like(scope.dialect, value, pattern, escape)
    return _not(matches) if test.args.get("negate") else matches


def _case(node: exp.Case, scope: Scope) -> Value:
    conditions = [translate(branch.this, scope) for branch in node.args["ifs"]]
    if node.this:
        conditions = [compare(scope.dialect, "=", translate(node.this, scope), one) for one in conditions]
    results = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default") or exp.Null()]
    return case(scope.dialect, conditions, [translate(result, scope) for result in results])


def _keyworded(name: str | None, node: exp.Expr, scope: Scope, *keys: str) -> Value:
    if name is None:
        raise unknown(node)
    arguments = [translate(node.args[key], scope) for key in keys if node.args.get(key)]
    return calls.apply(name, FUNCTIONS[name], scope.dialect, arguments)


def _call(node: exp.Expr, scope: Scope) -> Value:
    return calls.translate_call(node, scope, translate)


# For each kind of node: its rule, and the parts besides `this` that the rule takes account of.
_RULES: dict[type, tuple[Callable[[Any, Scope], Value], *tuple[str, ...]]] = {
    exp.Literal: (_literal, "is_string"),
    exp.Null: (lambda n, s: NULL,),
    exp.Boolean: (lambda n, s: literal(s.dialect, n.this),),
    exp.Placeholder: (lambda n, s: s.parameter(n.name),),
    exp.Column: (_column, "table", "db"),
    exp.Paren: (lambda n, s: translate(n.this, s),),
    exp.Neg: (_negative,),
    exp.Cast: (_cast, "to"),
    **dict.fromkeys(_ARITHMETIC, (_arithmetic, "expression")),
    **dict.fromkeys(
        _COMPARISONS, (lambda n, s: compare(s.dialect, _COMPARISONS[type(n)], *_pair(n, s)), "expression")
    ),
    exp.NullSafeEQ: (lambda n, s: compare(s.dialect, "<=>", *_pair(n, s)), "expression"),
    exp.NullSafeNEQ: (lambda n, s: _not(compare(s.dialect, "<=>", *_pair(n, s))), "expression"),
    exp.DPipe: (_concatenation, "expression", "safe"),
    **dict.fromkeys((exp.And, exp.Or), (_connective, "expression")),
    exp.Not: (lambda n, s: _not(Value(condition(n.this, s), BOOLEAN)),),
    exp.Is: (_is, "expression"),
    exp.Between: (_between, "low", "high"),
    exp.In: (_in, "expressions", "query"),
    exp.Exists: (lambda n, s: Value(f"(EXISTS ({s.subquery(n.this, s).sql}))", BOOLEAN),),
    exp.Subquery: (_scalar_subquery,),
    exp.Like: (_like, "expression", "negate"),
    exp.Escape: (_like, "expression"),
    exp.Case: (_case, "ifs", "default"),
    exp.Trim: (lambda n, s: _keyworded("trim", n, s, "this"),),
    exp.Substring: (
        lambda n, s: _keyworded("substring", n, s, "this", "start", "length"),
        *("start", "length", "zero_start"),
    ),
    exp.StrPosition: (lambda n, s: _keyworded("instr", n, s, "this", "substr"), "substr"),
    exp.Extract: (lambda n, s: _keyworded(_PARTS.get(n.name.upper()), n, s, "expression"), "expression"),
    exp.Anonymous: (_call, "expressions"),
    exp.Filter: (_call, "expression"),
    exp.Window: (_call, "partition_by", "order", "spec", "alias", "over"),
}
