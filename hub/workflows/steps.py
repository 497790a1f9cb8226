"""SQL steps, and what each one reads."""

import logging
import re
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import traverse_scope

from hub.errors import Invalid

# It warns of each statement that it takes for a bare command, and those are refused below.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

# Spark's own, plus the `column:path` syntax for variants that Spark 4 shares with it.
_DIALECT = "databricks"


@dataclass(frozen=True)
class Step:
    name: str
    path: str
    sql: str
    steps: frozenset[str]
    parameters: frozenset[str]


def parse_step(name: str, path: str, sql: str) -> Step:
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise Invalid(f"{path}: a step's name has only ASCII letters, digits and '_'. Rename the file.")
    try:
        query = normalize_identifiers(_only_query(path, sql), dialect=_DIALECT)
        # A common table expression is a scope, not a table, so it is not taken for a step.
        sources = [source for scope in traverse_scope(query) for source in scope.sources.values()]
    except ParseError as error:
        fault = error.errors[0] if error.errors else {"line": 1, "col": 1, "highlight": ""}
        raise Invalid(
            f"{path}:{fault['line']}:{fault['col']}: syntax error at '{fault['highlight']}'."
        ) from None
    except (SqlglotError, RecursionError) as error:
        raise Invalid(f"{path}: the SQL cannot be read: {error}.") from None
    steps = {table.name for table in sources if isinstance(table, exp.Table) and table.name and not table.db}
    parameters = {placeholder.name for placeholder in query.find_all(exp.Placeholder)}
    return Step(name.lower(), path, sql, frozenset(steps), frozenset(parameters))


def _only_query(path: str, sql: str) -> exp.Expr:
    statements = [s for s in sqlglot.parse(sql, dialect=_DIALECT) if s and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query | exp.Values):
        raise Invalid(f"{path}: a step is one SELECT. Outputs are declared in workflow.toml.")
    return statements[0]
