"""Translates a query."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from sqlglot import exp

from hub.tracing.syntax import integer_in, is_star, unwrapped
from hub.workflows.pushdown.calls import has_aggregate, ordering
from hub.workflows.pushdown.expressions import condition, translate
from hub.workflows.pushdown.functions import number_in
from hub.workflows.pushdown.joins import Sources, selection
from hub.workflows.pushdown.scopes import Column, Relation, Scope
from hub.workflows.pushdown.syntax import at, only, unknown
from hub.workflows.pushdown.types import STRING, Untranslatable, common
from hub.workflows.pushdown.values import Value, cast, grouped_by

_AROUND = ("with_", "order", "limit", "offset")
_CLAUSES = ("expressions", "distinct", "from_", "joins", "where", "group", "having", "windows")

Items = list[tuple[str, Value]]


class Queries:
    def __init__(self, table_named: Callable[[str], Relation]) -> None:
        self._sources = Sources(table_named, count(1))

    def translate(self, node: exp.Expr, outer: Scope) -> Relation:
        scope = replace(outer, columns=[], qualified=[], preferred=[], aliases=[], outer=outer)
        with at(node):
            if named := node.args.get("with_"):
                only(named, "expressions")
                for table in named.expressions:
                    only(table, "this", "alias")
                    rows = self._sources.renamed(
                        self.translate(table.this, scope), table.args["alias"], scope
                    )
                    scope = replace(scope, common_tables=scope.common_tables | {table.alias: rows})
            if isinstance(node, exp.Select):
                only(node, *_CLAUSES, *_AROUND)
                return self._select(node, scope)
            if isinstance(node, exp.SetOperation):
                only(node, "this", "expression", "distinct", *_AROUND)
                return self._cut(node, self._combined(node, scope), scope)
            if isinstance(node, exp.Subquery):
                only(node, "this", *_AROUND)
                return self._cut(node, self.translate(node.this, scope), scope)
            raise unknown(node)

    def _select(self, node: exp.Select, scope: Scope) -> Relation:
        table, filters, scope = self._sources.read(node, scope)
        scope = replace(scope, windows={window.name: window for window in node.args.get("windows") or ()})
        if where := node.args.get("where"):
            filters.append(condition(where.this, scope))
        items: Items = []
        unaggregated = []
        for item in node.expressions:
            with at(item):
                given = _item(item, scope)
            items += given
            unaggregated += [] if has_aggregate(item) else [value for _, value in given]
            if isinstance(item, exp.Alias):
                scope = replace(scope, aliases=scope.aliases + _as_columns(given))
        clauses: dict[str, exp.Expr | None] = {}
        if filters:
            clauses["where"] = exp.Where(this=exp.var(" AND ".join(filters)))
        keys = []
        if group := node.args.get("group"):
            only(group, "expressions", "all")
            keys = [_key(key, items, scope) for key in group.expressions] or unaggregated
        if keys:
            clauses["group"] = exp.Group(expressions=list(map(exp.var, grouped_by(scope.dialect, keys))))
        if having := node.args.get("having"):
            grouped = {c.name.lower() for c in scope.aliases if _is_key(c.name.lower(), scope, keys)}
            preferred = [column for column in scope.aliases if column.name.lower() not in grouped]
            # A name that is both a key and another item's alias is ambiguous.
            preferred += [c for c in scope.columns + scope.aliases if c.name.lower() in grouped]
            clauses["having"] = exp.Having(
                this=exp.var(condition(having.this, replace(scope, preferred=preferred)))
            )
        if distinct := node.args.get("distinct"):
            only(distinct)
            _require_exact_strings(scope, [value for _, value in items])
            return self._cut(node, selection(scope, items, table, distinct=exp.Distinct(), **clauses), scope)
        return selection(scope, items, table, **clauses, **_limits(node, items, scope))

    def _combined(self, node: exp.SetOperation, scope: Scope) -> Relation:
        sides = [
            self._sources.aliased(self.translate(side, scope), scope) for side in (node.left, node.right)
        ]
        (_, first), (_, second) = sides
        if len(first) != len(second):
            raise Untranslatable(f"its sides have {len(first)} and {len(second)} columns. Match them")
        types = [common(a.read().type, b.read().type) for a, b in zip(first, second, strict=True)]
        halves = []
        for table, columns in sides:
            values = [cast(scope.dialect, c.read(), type_) for c, type_ in zip(columns, types, strict=True)]
            halves.append(selection(scope, [(c.name, v) for c, v in zip(first, values, strict=True)], table))
        if is_distinct := node.args["distinct"]:
            _require_exact_strings(scope, values)
        elif not isinstance(node, exp.Union):
            scope.dialect.spell(f"{node.key.upper()} ALL")
        left, right = (exp.var(half.sql) for half in halves)
        combined = type(node)(this=left, expression=right, distinct=is_distinct)
        return replace(halves[0], sql=scope.dialect.write(combined))

    def _cut(self, node: exp.Expr, rows: Relation, scope: Scope) -> Relation:
        """Applies LIMIT from outside, where ORDER BY may hold expressions."""
        if not node.args.get("limit") and not node.args.get("offset"):
            return rows
        table, columns = self._sources.aliased(rows, scope)
        items = [(column.name, column.read()) for column in columns]
        return selection(
            scope, items, table, **_limits(node, items, replace(scope, columns=[], qualified=[]))
        )


def _item(node: exp.Expr, scope: Scope) -> Items:
    if isinstance(node, exp.Alias):
        return [(scope.written(node.args["alias"]), translate(node.this, scope))]
    if not is_star(node):
        return [(scope.written(node.this) if isinstance(node, exp.Column) else "", translate(node, scope))]
    star = node if isinstance(node, exp.Star) else node.this
    only(star, "except_")
    table = ".".join(part.name for part in node.parts[:-1]) if isinstance(node, exp.Column) else ""
    left_out = [scope.find(one.table or table, one.name) for one in star.args.get("except_") or ()]
    if not (columns := scope.of_table(table) if table else scope.columns):
        raise unknown(node)
    return [(column.name, column.read()) for column in columns if column not in left_out]


def _as_columns(items: Items) -> list[Column]:
    def column(name: str, value: Value) -> Column:
        # Under a name, a constant has its whole type.
        return Column(name, lambda: value if value.constant is None else Value(f"({value.sql})", value.type))

    return [column(name, value) for name, value in items]


def _key(node: exp.Expr, items: Items, scope: Scope) -> Value:
    if (number := integer_in(unwrapped(node))) is None:
        value = translate(node, scope)
        if value.is_parameter:
            raise Untranslatable("a parameter cannot choose a column. Use CASE")
        return next((item for _, item in items if f"({item.sql})" == value.sql), value)
    if not 1 <= number <= len(items):
        raise Untranslatable(f"there is no item {number} in the SELECT list. Count from 1")
    return items[number - 1][1]


def _is_key(name: str, scope: Scope, keys: list[Value]) -> bool:
    return any(column.name.lower() == name and column.read() in keys for column in scope.columns)


def _limits(node: exp.Expr, items: Items, scope: Scope) -> dict[str, exp.Expr | None]:
    """A table's rows have no order, so ORDER BY counts only with LIMIT or OFFSET."""
    clauses: dict[str, exp.Expr | None] = {}
    for key, kind in (("limit", exp.Limit), ("offset", exp.Offset)):
        if clause := node.args.get(key):
            with at(clause):
                only(clause, "expression")
                rows = number_in(translate(clause.expression, scope), 0)
                clauses[key] = kind(expression=exp.Literal.number(rows))
    if "offset" in clauses:
        scope.dialect.spell("OFFSET")
    if clauses and (order := node.args.get("order")):
        scope = replace(scope, preferred=_as_columns(items))
        sorts = [ordering(scope.dialect, one, _key(one.this, items, scope)) for one in order.expressions]
        clauses["order"] = exp.Order(expressions=list(map(exp.var, sorts)))
    elif clauses:
        raise Untranslatable("with no ORDER BY beside it, LIMIT could take other rows than on Spark. Add one")
    return clauses


def _require_exact_strings(scope: Scope, values: list[Value]) -> None:
    if any(value.type == STRING for value in values):
        scope.dialect.spell("DISTINCT over strings")
