"""Splits a view's expressions into keys, aggregates, and what is worked out from those when it is read."""

from dataclasses import dataclass
from typing import NoReturn

from sqlglot import exp

from hub.errors import quoted
from hub.tracing.syntax import call_name, unwrapped
from hub.workflows.pushdown.expressions import translate
from hub.workflows.pushdown.scopes import Column, Scope
from hub.workflows.pushdown.syntax import unknown
from hub.workflows.pushdown.types import VOID, Type, Untranslatable
from hub.workflows.pushdown.values import Value
from hub.workflows.streams.view_aggregates import DUCKDB, Aggregates, Final, has_aggregate, is_aggregate
from hub.workflows.streams.view_fields import Fields, fields_in
from hub.workflows.streams.view_plan import WINDOW
from hub.workflows.streams.view_syntax import Refusal, spark_sql
from hub.workflows.streams.view_windows import edges


@dataclass(frozen=True)
class Key:
    name: str
    type: Type
    node: exp.Expr


@dataclass(frozen=True)
class Served:
    """An expression over the names of keys and finals."""

    spark_sql: str
    duckdb: Value


class Groups:
    def __init__(self, sql: str, fields: Fields, grouped: list[exp.Expr]) -> None:
        self._sql, self._fields = sql, fields
        self._grouped = {spark_sql(node) for node in grouped}
        self.aggregates = Aggregates(fields)
        # Each by its SQL.
        self.keys: dict[str, Key] = {}
        self.finals: dict[str, tuple[str, Final]] = {}
        # Those of GROUP BY. Any others follow from them.
        self.own_keys = [self._key(node) for node in grouped]

    def is_grouped(self, node: exp.Expr) -> bool:
        """Whether it has one value in each group."""
        if not fields_in(node) or spark_sql(node) in self._grouped:
            return True
        return not isinstance(node, exp.Column) and all(map(self.is_grouped, node.iter_expressions()))

    def served(self, node: exp.Expr) -> Served:
        if call_name(node) == "window":
            start, end = (self.served(edge).spark_sql for edge in edges(node).values())
            duckdb = Value(f"{{'start': {start}, 'end': {end}}}", Type(WINDOW))
            return Served(f"named_struct('start', {start}, 'end', {end})", duckdb)
        lifted = node.transform(self._lifted)
        values = {key.name: Value(key.name, key.type) for key in self.keys.values()}
        values |= {name: final.duckdb for name, final in self.finals.values()}
        columns = [_column(name, value) for name, value in values.items()]
        try:
            value = translate(lifted, Scope(DUCKDB, self._sql, _no_parameter, _no_subquery, columns))
        except Untranslatable as refusal:
            why = str(refusal).partition(". ")[0]
            remedy = "Keep the aggregates as columns, and work this out in a query of the view"
            raise Refusal(node, f"a look-up must work this out without Spark, and {why}. {remedy}.") from None
        if value.type == VOID:
            raise Refusal(node, "a bare NULL has no type. Put a CAST around it.")
        return Served(spark_sql(lifted), value)

    def _lifted(self, node: exp.Expr) -> exp.Expr:
        if is_aggregate(node):
            if (text := spark_sql(node)) not in self.finals:
                self.finals[text] = f"v{len(self.finals)}", self.aggregates.final(node)
            return exp.column(self.finals[text][0])
        is_whole_key = node.parent is None and spark_sql(node) in self._grouped
        # An IF node is a branch of a CASE, and no value.
        if not is_whole_key and (has_aggregate(node) or not fields_in(node) or isinstance(node, exp.If)):
            return node
        if not self.is_grouped(node):
            shown = quoted(spark_sql(node).replace("`", ""), 60)
            raise Refusal(node, f"{shown} is neither a key nor aggregated. Add it to GROUP BY.")
        # What follows from the keys is stored as one more, so any of Spark's functions can give it.
        return exp.column(self._key(unwrapped(node)).name)

    def _key(self, node: exp.Expr) -> Key:
        if (text := spark_sql(node)) not in self.keys:
            self.keys[text] = Key(f"k{len(self.keys)}", self._fields.type_of(node), node)
        return self.keys[text]


def _column(name: str, value: Value) -> Column:
    return Column(name, lambda: value)


def _no_parameter(name: str) -> Value:
    raise unknown(exp.Placeholder(this=name))


def _no_subquery(node: exp.Expr, scope: Scope) -> NoReturn:
    raise unknown(node)
