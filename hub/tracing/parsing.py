"""From a script's text to its statements."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.databricks import Databricks
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from hub.errors import HubError, Invalid, LimitExceeded, quoted
from hub.tracing.limits import DEEPEST_NESTING, LONGEST_NUMBER, LONGEST_TEXT, TOO_DEEP, Budget
from hub.tracing.routines import RoutineParser
from hub.tracing.tokens import NESTING, OPENS_QUERY, corrected, with_names_spelled, word

# It warns of each statement that it takes for a bare command, and callers report those.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

_DIALECT = Databricks()
_PARSED = OPENS_QUERY | {"INSERT", "MERGE", "UPDATE", "DELETE"}
# Of these, only the words are kept.
_COMMANDS = {
    "ADD", "ALTER", "ANALYZE", "BEGIN", "CACHE", "CALL", "CLEAR", "COMMENT", "COMMIT", "COPY", "CREATE",
    "DECLARE", "DESC", "DESCRIBE", "DROP", "EXECUTE", "EXPLAIN", "GRANT", "LIST", "LOAD", "MSCK", "OPTIMIZE",
    "REFRESH", "REPAIR", "REPLACE", "RESET", "RESTORE", "REVOKE", "ROLLBACK", "SET", "SHOW", "TRUNCATE",
    "UNCACHE", "USE", "VACUUM",
}  # fmt: skip
_MODIFIERS = {"OR", "REPLACE", "GLOBAL", "TEMP", "TEMPORARY", "EXTERNAL", "MATERIALIZED", "STREAMING", "LAZY"}
_OPENS_ITEM = {TokenType.COMMA, TokenType.SELECT, TokenType.GROUP_BY, TokenType.ORDER_BY}
_ENDS_ITEM = {
    TokenType.COMMA,
    TokenType.FROM,
    TokenType.WHERE,
    TokenType.GROUP_BY,
    TokenType.ORDER_BY,
    TokenType.R_PAREN,
}


class NotSql(Invalid):
    def __init__(self, text: str, offset: int, reason: str) -> None:
        before = text[:offset]
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        super().__init__(f"Line {line}, column {column} of the SQL: {reason}")
        self.offset, self.reason = offset, reason


class Definition(exp.Expression):
    """Makes a table or view. Its storage options are passed over."""

    arg_types: ClassVar[dict[str, bool]] = dict.fromkeys(
        ("this", "expression", "columns", "partitions", "like", "temporary", "global", "if_absent", "alters"),
        False,
    )


class Command(exp.Expression):
    """A statement that holds no query: its words, and the table or database that it is about."""

    arg_types: ClassVar[dict[str, bool]] = {"this": False, "words": True, "new_name": False}


def parse(text: str, budget: Budget) -> list[exp.Expr]:
    return [parse_statement(with_names_spelled(tokens), text, budget) for tokens in split(text)]


def split(text: str) -> list[list[Token]]:
    """The tokens of each statement."""
    if len(text) > LONGEST_TEXT:
        raise LimitExceeded(f"The SQL is longer than {LONGEST_TEXT:,} characters. Split it.")
    try:
        tokens = corrected(_DIALECT.tokenize(text))
    except TokenError:
        raise NotSql(text, len(text.rstrip()), "a quote or comment is still open at the end.") from None
    for token in tokens:
        if token.token_type == TokenType.NUMBER and len(token.text) > LONGEST_NUMBER:
            raise NotSql(text, token.start, f"a number has at most {LONGEST_NUMBER:,} digits. Shorten it.")
    runs = groupby(tokens, lambda token: token.token_type == TokenType.SEMICOLON)
    statements = [list(run) for is_between, run in runs if not is_between]
    # What is between BEGIN and END is one statement, with semicolons of its own.
    return [tokens] if statements and word(statements[0][0]) == "BEGIN" else statements


def parse_statement(tokens: list[Token], text: str, budget: Budget) -> exp.Expr:
    depth = 0
    for token in tokens:
        depth += NESTING.get(token.token_type, 0)
        if depth > DEEPEST_NESTING:
            raise LimitExceeded(TOO_DEEP)
    parser = _StatementParser(dialect=_DIALECT)
    parser.budget = budget
    with _naming_the_place(parser, text):
        statement = parser.parse_whole(tokens, text)
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        is_last = not following or following.token_type in _ENDS_ITEM
        if token.token_type in _OPENS_ITEM and is_last and not isinstance(statement, Command):
            raise NotSql(text, token.start, f"syntax error: something is missing after '{token.text}'.")
    return statement


@contextmanager
def _naming_the_place(parser: "_StatementParser", text: str) -> Iterator[None]:
    try:
        yield
    except HubError:
        raise
    except Exception as error:  # On broken text, sqlglot raises more than its own errors.
        if isinstance(error.__cause__ or error, RecursionError):
            raise LimitExceeded(TOO_DEEP) from None
        token = parser.failed_at or parser._curr or parser._prev
        raise NotSql(text, token.start, f"syntax error at {quoted(token.text)}.") from None


class _StatementParser(RoutineParser):
    failed_at: Token | None = None

    def parse_whole(self, tokens: list[Token], text: str) -> exp.Expr:
        first = word(tokens[0])
        if first == "BEGIN":
            return Command(words=[first])
        (statement,) = self._parse(lambda _: self._parse_top(), tokens, text)
        assert statement
        return statement

    def raise_error(self, message: str, token: Any = None) -> None:
        # sqlglot's own would copy text for each error, also for those that backtracking drops.
        self.failed_at = token or self._curr or self._prev
        raise ParseError(message)

    def _parse_top(self) -> exp.Expr | None:
        first, start = word(self._curr), self._index
        if first in _PARSED:
            return self._parse_query() if first in OPENS_QUERY else self._parse_statement()
        if first not in _COMMANDS:
            self.raise_error("Expected a statement")
        self._advance()
        modifiers = set()
        while word(self._curr) in _MODIFIERS:
            modifiers.add(word(self._curr))
            self._advance()
        is_temporary = first == "CACHE" or bool(modifiers & {"TEMP", "TEMPORARY"})
        if first == "CREATE" and self._match_text_seq("FUNCTION"):
            return self._parse_function_definition(is_temporary)
        if first == "DECLARE":
            return self._parse_declaration()
        # A setting may be named var.
        is_named = self._next and word(self._next) not in ("=", ".")
        if first == "SET" and is_named and self._match_texts(("VAR", "VARIABLE")):
            return self._parse_assignments()
        table: exp.Expr | None = None
        new_name = None
        if first == "DROP" and self._match_texts(("FUNCTION", "VAR", "VARIABLE")):
            self._match_text_seq("IF", "EXISTS")
            table = self._parse_table_name()
        elif first == "USE" or self._match_text_seq("SET", "CATALOG"):
            if self._next and self._next.token_type != TokenType.DOT:
                self._match_texts(("DATABASE", "SCHEMA", "NAMESPACE", "CATALOG"))
            table = self._parse_table_parts()
        elif first in ("CREATE", "REPLACE", "CACHE", "ALTER", "DROP") and self._match_texts(
            ("TABLE", "VIEW")
        ):
            if_absent = self._match_text_seq("IF", "NOT", "EXISTS")
            self._match_text_seq("IF", "EXISTS")
            table = self._parse_table_name()
            if first not in ("ALTER", "DROP") or self._match(TokenType.ALIAS, advance=False):
                flags = {"temporary": is_temporary, "global": "GLOBAL" in modifiers, "if_absent": if_absent}
                definition = self._parse_definition(Definition(this=table, alters=first == "ALTER", **flags))
                if first != "CACHE" or definition.expression:
                    return definition
            elif self._match_text_seq("RENAME", "TO"):
                new_name = self._parse_table_name()
        self._advance(len(self._tokens) - self._index)
        return Command(this=table, new_name=new_name, words=[word(token) for token in self._tokens[start:]])

    def _is_at_query(self) -> bool:
        ahead = self._index
        while ahead < len(self._tokens) - 1 and self._tokens[ahead].token_type == TokenType.L_PAREN:
            ahead += 1
        words = [*map(word, self._tokens[ahead : ahead + 2]), "", ""]
        return words[0] in OPENS_QUERY and words[1] not in ("SCHEMA", "SERDEPROPERTIES", ",", ")")

    def _parse_definition(self, definition: Definition) -> Definition:
        if self._match(TokenType.LIKE):
            definition.set("like", self._parse_table_name())
        elif self._curr.token_type == TokenType.L_PAREN and not self._is_at_query():
            definition.set("columns", self._parse_wrapped_csv(self._parse_column_name_and_type))
        while self._curr:
            if self._match(TokenType.PARTITION_BY) or self._match_text_seq("PARTITIONED", "BY"):
                definition.set("partitions", self._parse_wrapped_csv(self._parse_column_name_and_type))
            elif self._match_text_seq("STORED", "AS") or self._match_text_seq("DEFINED", "AS"):
                continue
            elif self._match(TokenType.ALIAS) or self._is_at_query():
                definition.set("expression", self._parse_query())
                break
            else:
                self._skip()
        return definition

    def _parse_insert(self) -> exp.Insert:
        self._parse_hint()
        self._match_text_seq("WITH", "SCHEMA", "EVOLUTION")
        if not self._match_texts(("INTO", "OVERWRITE")):
            self.raise_error("Expected INTO")
        insert = exp.Insert()
        if self._match_text_seq("LOCAL", "DIRECTORY") or self._match_text_seq("DIRECTORY"):
            while self._curr and not self._is_at_query():
                self._skip()
        else:
            self._match(TokenType.TABLE)
            insert.set("this", self._parse_table_name())
            insert.set("partition", self._parse_partition())
            self._match_text_seq("IF", "NOT", "EXISTS")
            if self._curr.token_type == TokenType.L_PAREN and not self._is_at_query():
                insert.set("columns", self._parse_wrapped_id_vars())
            insert.set("by_name", self._match_text_seq("BY", "NAME"))
            if self._match_text_seq("REPLACE", "WHERE"):
                insert.set("where", exp.Where(this=self._parse_disjunction()))
        insert.set("expression", self._parse_query())
        return insert
