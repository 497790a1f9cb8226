"""Checks the columns that a SQL step names, and works out those that it gives."""

import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.schema import MappingSchema

from hub.workflows.steps import DIALECT, Step, tables_read

# Names in lower case, in order. None where only Spark can tell, as after a Python step.
Columns = list[str] | None

_STEPS = "weft steps"  # In place of a database.
# Spark provides these without any table having them.
_BUILT_IN = {
    "_metadata",
    "window",
    "session_window",
    "grouping__id",
    "current_time",
    "current_user",
    "user",
    "session_user",
}


def columns_of(step: Step, inputs: Mapping[str, Columns]) -> Columns:
    """Raises a Fault for a column that is certainly not there. What it cannot judge, it leaves to Spark."""
    if step.query is None:
        return None
    if any(inputs.get(reference.name) is None for reference in step.references):
        return _names_given(step.query)
    if _has_only_plain_sources(step.query):
        with suppress(SqlglotError):  # Such as for two tables of one name, which Spark allows.
            _check_known(step, inputs)
    query, mapping = step.query.copy(), dict[str, dict[str, dict[str, str]]]()
    for table in tables_read(query):
        columns = inputs[".".join(part.name for part in table.parts)] or []
        mapping.setdefault(table.db or _STEPS, {})[table.name] = dict.fromkeys(columns, "unknown")
        table.set("db", exp.to_identifier(table.db or _STEPS))
    try:
        schema = MappingSchema(dict(mapping), dialect=DIALECT, normalize=False)
        query = qualify(
            query,
            dialect=DIALECT,
            schema=schema,
            validate_qualify_columns=False,
            allow_partial_qualification=True,
        )
    except (SqlglotError, RecursionError):
        return _names_given(step.query)
    return _names_given(query)


def _check_known(step: Step, inputs: Mapping[str, Columns]) -> None:
    """A name is unknown if nothing that it can see has it, and the query does not make it."""
    assert step.query
    aliases, table_aliases = list(step.query.find_all(exp.Alias)), list(step.query.find_all(exp.TableAlias))
    declared = {name.name for alias in table_aliases for name in alias.columns} | _BUILT_IN
    declared |= {
        name.name for node in step.query.find_all(exp.Aliases, exp.Lambda) for name in node.expressions
    }
    tables = dict[str, set[str]]()
    for reference in step.references:
        name = reference.alias or reference.name.rpartition(".")[2]
        tables.setdefault(name, set()).update(inputs[reference.name] or ())
    derived = {alias.name for alias in table_aliases if not isinstance(alias.parent, exp.Table)}
    sources = {alias.name for alias in table_aliases} | tables.keys()
    in_inputs, narrowed = set[str]().union(*tables.values()), _columns_of_subqueries(step.query)
    using = [
        exp.Column(this=name.copy())
        for join in step.query.find_all(exp.Join)
        for name in join.args.get("using") or ()
        if isinstance(name, exp.Identifier)
    ]

    for column in sorted(
        [*step.query.find_all(exp.Column), *using], key=lambda c: c.this.meta.get("start", 0)
    ):
        names, select = [part.name for part in column.parts], column.find_ancestor(exp.Select)
        visible = narrowed.get(id(select), in_inputs) | declared
        if names[0] in visible or column.is_star or not re.fullmatch(r"\w+", names[-1]):
            continue
        own = column.find_ancestor(exp.Alias)
        visible |= {alias.alias for alias in aliases if alias is not own}
        if names[0] in visible:
            continue
        if len(names) > 2 and f"{names[0]}.{names[1]}" in inputs:
            known, wanted = tables.get(names[1], visible) | declared, names[2]
        elif len(names) == 1 or names[0] not in sources:
            known, wanted = visible, names[0]
        elif names[0] in derived or names[0] not in tables:
            known, wanted = visible, names[1]
        else:
            known, wanted = tables[names[0]] | declared, names[1]
        if wanted not in known:
            close = get_close_matches(wanted, sorted(known - _BUILT_IN), 1)
            hint = f" Did you mean '{close[0]}'?" if close else ""
            raise step.fault(
                column.parts[0].meta.get("start", 0), f"there is no column '{'.'.join(names)}'.{hint}"
            )


def _columns_of_subqueries(query: exp.Expr) -> dict[int, set[str]]:
    """For each SELECT, by id, that sees only subqueries and WITH clauses that list their columns."""
    narrowed = {}
    for scope in traverse_scope(query):
        outer = scope.expression.find_ancestor(exp.Select)
        given = [
            _names_given(source.expression) if isinstance(source, Scope) else None
            for _, source in scope.selected_sources.values()
        ]
        # A nested one may also see the columns around it.
        if given and all(given) and (outer is None or (scope.is_cte and outer is query)):
            narrowed[id(scope.expression)] = {name for names in given for name in names or ()}
    return narrowed


def _has_only_plain_sources(query: exp.Expr) -> bool:
    """Table functions, generators and pivots make columns whose names only Spark knows."""
    for node in query.walk():
        if isinstance(node, exp.Pivot | exp.QueryTransform | exp.Unnest):
            return False
        if isinstance(node, exp.Lateral | exp.Values) and not node.alias_column_names:
            return False
        if isinstance(node, exp.Explode | exp.Inline) and not isinstance(
            node.parent, exp.Alias | exp.Aliases | exp.Lateral
        ):
            return False
        if isinstance(node, exp.Table) and not isinstance(node.this, exp.Identifier):
            return False
        # A nested select with no alias gives a column named after its text, or such as col or c0.
        if (
            isinstance(node, exp.Select)
            and node is not query
            and any(isinstance(s, exp.Anonymous) for s in node.selects)
        ):
            return False
    return True


def _names_given(query: exp.Expr) -> Columns:
    if not isinstance(query, exp.Query):
        return None
    names = []
    for selected in query.selects:
        # Spark names an expression with no alias after its text, and a generator may give several columns.
        is_named = isinstance(selected, exp.Alias | exp.Column) and not selected.is_star
        if not is_named or selected.output_name.startswith("_col_"):
            return None
        names.append(selected.output_name)
    return names
