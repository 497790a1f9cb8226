"""The grammar of Hive's filters, on partitions and on tables."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from lark import Lark, Token, Tree, UnexpectedInput

from hub.errors import Invalid, LimitExceeded, quoted

LONGEST = 500_000
MOST_TERMS = 10_000
DEEPEST = 50

_GRAMMAR = r"""
    ?any: all ("or"i all)*
    ?all: term ("and"i term)*
    ?term: "(" any ")"
         | KEY OPERATOR value                                  -> compare
         | value OPERATOR KEY                                  -> compare_reversed
         | KEY "like"i STRING                                  -> like
         | KEY [NOT] "between"i value "and"i value             -> between
         | "(" KEY ")" [NOT] "in"i values                      -> among
         | "(" _STRUCT keys ")" [NOT] "in"i "(" row ("," row)* ")" -> among_rows
    keys: "(" KEY ("," KEY)* ")"
    ?row: "const"i? _STRUCT values
    values: "(" value ("," value)* ")"
    ?value: DATE | INTEGER | STRING | _DATE_WORD STRING

    NOT: "not"i
    _STRUCT.4: /struct(?=\s*\()/i
    _DATE_WORD.4: /date(?=\s*['"])/i
    OPERATOR: "<=>" | "<=" | ">=" | "!=" | "<>" | "==" | "=" | "<" | ">"
    DATE.3: /[0-9]{4}-[0-9]{2}-[0-9]{2}\b/
    INTEGER.2: /-?[0-9]+\b/
    KEY: /\w[\w.]*/ | /`[^`]+`/
    %ignore /\s+/
"""
# In Hive a backslash shields the next character, and stays. Spark escapes nothing, so when a value ends in
# a backslash, only the second reading parses.
_HIVES_STRING = r"""STRING: /"(?:[^"\\]|\\.)*+"/s | /'(?:[^'\\]|\\.)*+'/s"""
_SPARKS_STRING = """STRING: /"[^"]*+"/ | /'[^']*+'/"""

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SYNONYMS = {"<>": "!=", "==": "=", "<=>": "="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    is_integer: bool


@dataclass(frozen=True, slots=True)
class Term:
    """`sign` is a key of COMPARISONS or "like", with one value; or "in" or "not in"."""

    key: str
    sign: str
    values: list[Value]


@dataclass(frozen=True, slots=True)
class Junction:
    word: Literal["and", "or"]
    parts: list["Term | Junction"]


Filter = Term | Junction


def parse(text: str) -> Filter:
    if len(text) > LONGEST:
        raise LimitExceeded(f"A filter has at most {LONGEST} characters. Shorten it.")
    for string_rule in (_HIVES_STRING, _SPARKS_STRING):
        try:
            tree = _parser(string_rule).parse(text)
        except UnexpectedInput as error:
            column = error.column
            continue
        return _Reader().filter_of(tree, 0)
    raise Invalid(f"The filter {quoted(text)} has a syntax error at column {column}.")


def like_parts(pattern: str) -> list[str]:
    """Literal text at even places, between `.*` for any run and `.` for any one character.

    Spark does not escape what it puts in a pattern, so nothing else is special.
    """
    return re.split(r"(\.\*?)", pattern)


@cache
def _parser(string_rule: str) -> Lark:
    return Lark(_GRAMMAR + string_rule, start="any", parser="lalr")


@dataclass
class _Reader:
    terms: int = 0

    def filter_of(self, tree: Tree[Token], depth: int) -> Filter:
        if tree.data not in ("any", "all"):
            found: Filter = getattr(self, tree.data)(*tree.children)
            return found
        if depth > DEEPEST:
            raise LimitExceeded(f"A filter nests AND and OR at most {DEEPEST} deep. Flatten it.")
        # Spark brackets each pair of a long chain, so runs of one operator are flattened without recursion.
        parts: list[Filter] = []
        pending: list[Any] = [tree]
        while pending:
            node = pending.pop()
            if node.data == tree.data:
                pending.extend(reversed(node.children))
            else:
                parts.append(self.filter_of(node, depth + 1))
        return Junction("or" if tree.data == "any" else "and", parts)

    def compare(self, key: Token, sign: str, value: Token) -> Filter:
        return self._term(key, _SYNONYMS.get(sign, str(sign)), value)

    def compare_reversed(self, value: Token, sign: str, key: Token) -> Filter:
        return self.compare(key, _MIRRORED.get(sign, sign), value)

    def like(self, key: Token, pattern: Token) -> Filter:
        return self._term(key, "like", pattern)

    def between(self, key: Token, negated: Token | None, low: Token, high: Token) -> Filter:
        if negated:
            return Junction("or", [self._term(key, "<", low), self._term(key, ">", high)])
        return Junction("and", [self._term(key, ">=", low), self._term(key, "<=", high)])

    def among(self, key: Token, negated: Token | None, values: Any) -> Filter:
        return self._term(key, "not in" if negated else "in", *values.children)

    def among_rows(self, keys: Any, negated: Token | None, *rows: Any) -> Filter:
        if any(len(row.children) != len(keys.children) for row in rows):
            raise Invalid("Each struct in the filter needs one value for each key.")
        sign = "!=" if negated else "="
        each: list[Filter] = [
            Junction(
                "or" if negated else "and",
                [self._term(k, sign, v) for k, v in zip(keys.children, row.children, strict=True)],
            )
            for row in rows
        ]
        return Junction("and" if negated else "or", each)

    def _term(self, key: Token, sign: str, *tokens: Token) -> Term:
        self.terms += 1
        if self.terms > MOST_TERMS:
            raise LimitExceeded(f"A filter has at most {MOST_TERMS} terms. Use IN or a range.")
        values = [Value(t[1:-1] if t.type == "STRING" else str(t), t.type == "INTEGER") for t in tokens]
        return Term(key.strip("`"), sign, values)
