"""Translates FROM and its joins."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from textwrap import indent

from sqlglot import exp

from hub.workflows.pushdown.expressions import condition
from hub.workflows.pushdown.functions import FUNCTIONS
from hub.workflows.pushdown.scopes import Column, Field, Relation, Scope
from hub.workflows.pushdown.syntax import at, only, unknown
from hub.workflows.pushdown.types import Untranslatable
from hub.workflows.pushdown.values import Value, compare


class Sources:
    """Gives each table of a step an alias of its own, so that no name can be captured by another."""

    def __init__(self, table_named: Callable[[str], Relation], numbers: Iterator[int]) -> None:
        self._table_named, self._numbers = table_named, numbers

    def read(self, select: exp.Expr, scope: Scope) -> tuple[str, list[str], Scope]:
        """FROM's text, conditions that belong in WHERE, and the scope with the tables' columns."""
        if not (first := select.args.get("from_")):
            return "", [], scope
        around, filters = scope, []
        sql, columns = self._source(first.this, around)
        scope = replace(scope, columns=columns, qualified=columns)
        for join in select.args.get("joins") or ():
            with at(join):
                only(join, "this", "side", "kind", "on", "using")
                table, columns = self._source(join.this, around)
                joined, on = _joined(join, scope, columns)
                if join.kind in ("SEMI", "ANTI"):
                    if any(other.side in ("RIGHT", "FULL") for other in select.args["joins"]):
                        raise Untranslatable("this is not translated beside a right or full join. Split them")
                    filters.append(
                        f"{'NOT ' * (join.kind == 'ANTI')}EXISTS (SELECT 1 FROM {table} WHERE {on})"
                    )
                    continue
                if join.kind not in ("", "INNER", "OUTER", "CROSS"):
                    raise unknown(join)
                sql, scope = f"{sql}\n{join.side or 'INNER'} JOIN {table} ON {on}", joined
        return sql, filters, scope

    def aliased(self, rows: Relation, scope: Scope, *tables: str) -> tuple[str, list[Column]]:
        alias = f"t{next(self._numbers)}"

        def read(number: int) -> Value:
            field = rows.fields[number]
            if not rows.is_query:
                scope.dialect.type_name(field.type)
                rows.used.add(field.name)
            return Value(f"{alias}.{rows.column_name(scope.dialect, number)}", field.type)

        columns = [Column(field.name, partial(read, n), tables) for n, field in enumerate(rows.fields)]
        inside = indent(rows.sql, "  ")
        return f"(\n{inside}\n) AS {alias}" if rows.is_query else f"{rows.sql} AS {alias}", columns

    def renamed(self, rows: Relation, alias: exp.Expr | None, scope: Scope) -> Relation:
        if not alias or not (names := alias.args.get("columns")):
            return rows
        if len(names) != len(rows.fields):
            raise Untranslatable(f"this names {len(names)} columns of {len(rows.fields)}. Name them all")
        table, columns = self.aliased(rows, scope)
        named = [(scope.written(name), column.read()) for name, column in zip(names, columns, strict=True)]
        return selection(scope, named, table)

    def _source(self, node: exp.Expr, scope: Scope) -> tuple[str, list[Column]]:
        with at(node):
            if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
                only(node, "this", "db", "alias")
                name = ".".join(part.name for part in node.parts)
                rows, names = scope.common_tables.get(name) or self._table_named(name), [name, node.name]
            elif isinstance(node, exp.Subquery):
                only(node, "this", "alias")
                rows, names = scope.subquery(node.this, scope), []
            else:
                raise unknown(node)
            rows = self.renamed(rows, node.args.get("alias"), scope)
            return self.aliased(rows, scope, *([node.alias] if node.alias else names))


def selection(
    scope: Scope, items: list[tuple[str, Value]], table: str, **clauses: exp.Expr | None
) -> Relation:
    dialect, rows = scope.dialect, Relation("", [Field(name, value.type) for name, value in items])
    listed = [exp.var(f"{value.sql} AS {rows.column_name(dialect, n)}") for n, (_, value) in enumerate(items)]
    source = exp.From(this=exp.var(table)) if table else None
    return replace(rows, sql=dialect.write(exp.Select(expressions=listed, from_=source, **clauses)))


def _joined(join: exp.Join, left: Scope, columns: list[Column]) -> tuple[Scope, str]:
    both = replace(left, columns=left.columns + columns, qualified=left.qualified + columns)
    if not (names := [name.name for name in join.args.get("using") or ()]):
        return both, condition(join.args["on"], both) if join.args.get("on") else "1 = 1"
    sides = [replace(left, outer=None), replace(left, columns=columns, outer=None)]
    merged, equalities = [], []
    for name in names:
        one, other = (side.find("", name) for side in sides)
        equalities.append(compare(left.dialect, "=", one.read(), other.read()).sql)
        either = Column(one.name, partial(FUNCTIONS["coalesce"], left.dialect, one.read(), other.read()))
        merged.append({"RIGHT": other, "FULL": either}.get(join.side, one))
    rest = [column for column in both.columns if column.name.lower() not in names]
    return replace(both, columns=merged + rest), " AND ".join(equalities)
