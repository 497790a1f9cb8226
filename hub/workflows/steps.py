"""Steps, and what each one reads. Nothing here runs or imports them."""

import ast
import logging
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError, TokenError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import traverse_scope
from sqlglot.tokenizer_core import Token, TokenType

from hub.workflows.faults import Fault

# It warns of each statement that it takes for a bare command, and those are refused below.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

# Spark's own, plus the `column:path` syntax for variants that Spark 4 shares with it.
DIALECT = "databricks"
STEP_NAME = r"[A-Za-z_][A-Za-z0-9_]*"

_OPENS_ITEM = {TokenType.COMMA, TokenType.SELECT, TokenType.GROUP_BY, TokenType.ORDER_BY}
_ENDS_ITEM = {
    TokenType.COMMA,
    TokenType.FROM,
    TokenType.WHERE,
    TokenType.GROUP_BY,
    TokenType.ORDER_BY,
    TokenType.R_PAREN,
    TokenType.SEMICOLON,
}


@dataclass(frozen=True)
class Reference:
    """A step's bare name or a dataset's `database.table`, and the characters that spell it."""

    name: str
    start: int
    end: int
    # In SQL, whether the query gives it an alias. In Python, the argument that takes it.
    alias: str | None

    @property
    def is_dataset(self) -> bool:
        return "." in self.name


@dataclass(frozen=True)
class Step:
    name: str
    path: str
    text: str
    language: Literal["sql", "python"]
    references: list[Reference]
    # Each parameter that it uses, and where first.
    parameters: dict[str, int]
    query: exp.Expr | None = None

    def fault(self, offset: int, message: str) -> Fault:
        return Fault.at(self.path, self.text, offset, message)


def parse_step(path: str, text: str) -> Step:
    name, _, ending = path.rpartition("/")[2].rpartition(".")
    if not re.fullmatch(STEP_NAME, name):
        raise Fault(
            path,
            1,
            1,
            "a step's name has ASCII letters, digits and '_', and no digit first. Rename the file.",
        )
    try:
        return (_python_step if ending.lower() == "py" else _sql_step)(name.lower(), path, text)
    except (RecursionError, MemoryError):
        raise Fault(path, 1, 1, "it nests too deep. Split it into steps.") from None


def _sql_step(name: str, path: str, text: str) -> Step:
    if variable := re.search(r"\$\{\S+?\}", text):
        message = "Spark would paste a setting or nothing here. For a parameter, write :name without quotes."
        raise Fault.at(path, text, variable.start(), message)
    try:
        dialect = sqlglot.Dialect.get_or_raise(DIALECT)
        tokens = dialect.tokenize(text)
        statements = [
            s for s in dialect.parser().parse(tokens, text) if s and not isinstance(s, exp.Semicolon)
        ]
        _check_tokens(path, text, tokens)
        if len(statements) != 1 or not isinstance(statements[0], exp.Query | exp.Values):
            raise Fault(path, 1, 1, "a step is one SELECT. Outputs are declared in workflow.toml.")
        query = normalize_identifiers(statements[0], dialect=DIALECT)
        tables = tables_read(query)
    except ParseError as error:
        first: dict[str, Any] = error.errors[0] if error.errors else {"line": 1, "col": 1, "highlight": ""}
        column = max(first["col"] - len(first["highlight"]) + 1, 1)
        raise Fault(path, first["line"], column, f"syntax error at '{first['highlight']}'.") from None
    except TokenError:
        raise Fault.at(
            path, text, len(text.rstrip()), "a quote or comment is still open at the end."
        ) from None
    except SqlglotError as error:
        raise Fault(path, 1, 1, f"{error}.") from None
    references = [
        Reference(
            ".".join(part.name for part in t.parts),
            t.parts[0].meta["start"],
            t.this.meta["end"] + 1,
            t.alias or None,
        )
        for t in tables
    ]
    places = {b.text: a.start for a, b in reversed(list(pairwise(tokens))) if a.token_type == TokenType.COLON}
    used = {p.name: places.get(p.name, 0) for p in query.find_all(exp.Placeholder)}
    return Step(name, path, text, "sql", sorted(references, key=lambda r: r.start), used, query)


def _check_tokens(path: str, text: str, tokens: list[Token]) -> None:
    """What sqlglot lets pass and Spark does not, and a table that would be missing from the graph."""
    kinds = [token.token_type for token in tokens] + [TokenType.SEMICOLON]
    for token, kind, following in zip(tokens, kinds, kinds[1:], strict=False):
        if kind in _OPENS_ITEM and following in _ENDS_ITEM:
            raise Fault.at(
                path, text, token.start, f"syntax error: something is missing after '{token.text}'."
            )
    for before, token, following in zip(kinds, tokens[1:], kinds[2:], strict=False):
        is_source = before in (TokenType.FROM, TokenType.JOIN) and following == TokenType.L_PAREN
        if is_source and token.text.lower() == "identifier":
            raise Fault.at(path, text, token.start, "IDENTIFIER hides what the step reads. Name the dataset.")


def tables_read(query: exp.Expr) -> list[exp.Table]:
    """Not the query's own common table expressions, nor functions such as range()."""
    return [
        table
        for scope in traverse_scope(query)
        for table in scope.tables
        if isinstance(table.this, exp.Identifier) and (table.db or table.name not in scope.cte_sources)
    ]


def parse_python(path: str, text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise Fault(path, error.lineno or 1, error.offset or 1, f"{error.msg}.") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Fault(path, 1, 1, f"{error}.") from None


def _python_step(name: str, path: str, text: str) -> Step:
    """Each argument is a step by that name, or what its default names. After `*` come parameters."""
    module, lines = parse_python(path, text), text.split("\n")

    def offset(line: int | None, byte: int | None) -> int:
        before = lines[: (line or 1) - 1]
        return sum(map(len, before)) + len(before) + len(lines[len(before)].encode()[:byte].decode())

    function = next(
        (f for f in reversed(module.body) if isinstance(f, ast.FunctionDef) and f.name.lower() == name), None
    )
    if function is None:
        raise Fault(path, 1, 1, f"it has no function named {name}. Define one that returns a DataFrame.")
    inputs, references = function.args.posonlyargs + function.args.args, []
    defaults = [None] * (len(inputs) - len(function.args.defaults)) + function.args.defaults
    for argument, default in zip(inputs, defaults, strict=True):
        start = offset(argument.lineno, argument.col_offset)
        if default is None:
            references.append(
                Reference(
                    argument.arg.lower(),
                    start,
                    offset(argument.end_lineno, argument.end_col_offset),
                    argument.arg,
                )
            )
        elif isinstance(default, ast.Constant) and isinstance(default.value, str):
            span = (
                offset(default.lineno, default.col_offset),
                offset(default.end_lineno, default.end_col_offset),
            )
            references.append(Reference(default.value.lower(), *span, argument.arg))
        else:
            raise Fault.at(
                path, text, start, "an input's default is the name of a dataset or step, in quotes."
            )
    used = {a.arg: offset(a.lineno, a.col_offset) for a in function.args.kwonlyargs}
    return Step(name, path, text, "python", references, used)
