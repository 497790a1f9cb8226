"""Hive's partition filters, compiled to bound SQL by each key's type."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput
from sqlalchemy import ARRAY, ColumnElement, Text, all_, and_, any_, literal, or_, true

from hub.db.text import escape
from hub.errors import Invalid, LimitExceeded, quoted
from hub.metastore.partition_keys import PartitionKey

LONGEST = 500_000
MOST_TERMS = 10_000
DEEPEST = 50

_GRAMMAR = r"""
    ?any: all ("or"i all)*
    ?all: term ("and"i term)*
    ?term: "(" any ")"
         | KEY OPERATOR value                          -> compare
         | value OPERATOR KEY                          -> compare_reversed
         | KEY "like"i STRING                          -> like
         | KEY [NOT] "between"i value "and"i value     -> between
         | "(" KEY ")" [NOT] "in"i "(" value ("," value)* ")" -> among
    ?value: DATE | INTEGER | STRING

    NOT: "not"i
    OPERATOR: "<=" | ">=" | "!=" | "<>" | "=" | "<" | ">"
    DATE.3: /[0-9]{4}-[0-9]{2}-[0-9]{2}\b/
    INTEGER.2: /-?[0-9]+\b/
    KEY: /\w+/
    %ignore /\s+/
"""

# In Hive a backslash shields the next character, and stays. Spark escapes nothing, so when a value ends in
# a backslash, only the second reading parses.
_HIVES_STRING = r"""STRING: /"(?:[^"\\]|\\.)*+"/s | /'(?:[^'\\]|\\.)*+'/s"""
_SPARKS_STRING = """STRING: /"[^"]*+"/ | /'[^']*+'/"""

Condition = ColumnElement[bool]

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ONE_STORED_CHARACTER = "(?:\x01.|[^\x01])"


def compile_filter(text: str, keys: Sequence[PartitionKey]) -> Condition:
    if not text.strip():
        return true()
    if len(text) > LONGEST:
        raise LimitExceeded(f"A partition filter has at most {LONGEST} characters. Shorten it.")
    for string_rule in (_HIVES_STRING, _SPARKS_STRING):
        try:
            tree = _parser(string_rule).parse(text)
        except UnexpectedInput as error:
            column = error.column
            continue
        return _Compiler({key.name: key for key in keys}).condition(tree, 0)
    raise Invalid(f"The partition filter {quoted(text)} has a syntax error at column {column}.")


@cache
def _parser(string_rule: str) -> Lark:
    return Lark(_GRAMMAR + string_rule, start="any", parser="lalr")


@dataclass
class _Compiler:
    keys: dict[str, PartitionKey]
    terms: int = 0

    def condition(self, tree: Tree[Token], depth: int) -> Condition:
        if tree.data not in ("any", "all"):
            self.terms += 1
            if self.terms > MOST_TERMS:
                raise LimitExceeded(f"A partition filter has at most {MOST_TERMS} terms. Use IN or a range.")
            condition: Condition = getattr(self, tree.data)(*tree.children)
            return condition
        if depth > DEEPEST:
            raise LimitExceeded(f"A partition filter nests AND and OR at most {DEEPEST} deep. Flatten it.")
        # Spark brackets each pair of a long chain, so runs of one operator are flattened without recursion.
        parts: list[Condition] = []
        pending: list[Any] = [tree]
        while pending:
            node = pending.pop()
            if node.data == tree.data:
                pending.extend(reversed(node.children))
            else:
                parts.append(self.condition(node, depth + 1))
        return or_(*parts) if tree.data == "any" else and_(*parts)

    def compare(self, name: Token, sign: Token, value: Token) -> Any:
        key = self._key(name)
        return _OPERATORS[sign](key.column, literal(_sort_key(key, value), Text))

    def compare_reversed(self, value: Token, sign: Token, name: Token) -> Any:
        key = self._key(name)
        return _OPERATORS[sign](literal(_sort_key(key, value), Text), key.column)

    def between(self, name: Token, negated: Token | None, low: Token, high: Token) -> Condition:
        key = self._key(name)
        inside = key.column.between(literal(_sort_key(key, low), Text), literal(_sort_key(key, high), Text))
        return ~inside if negated else inside

    def among(self, name: Token, negated: Token | None, *values: Token) -> Condition:
        key = self._key(name)
        listed = literal([_sort_key(key, value) for value in values], ARRAY(Text))
        return key.column != all_(listed) if negated else key.column == any_(listed)

    def like(self, name: Token, pattern: Token) -> Condition:
        """`.*` is any run and `.` any one character. Spark does not escape the rest, so it is literal."""
        key = self._key(name)
        if not key.is_text:
            raise Invalid(f"LIKE needs a string key, and {key.name} is {key.type}.")
        wildcards = {".*": f"{_ONE_STORED_CHARACTER}*", ".": _ONE_STORED_CHARACTER}
        parts = re.split(r"(\.\*?)", pattern[1:-1])
        expression = "".join(wildcards.get(part) or re.escape(escape(part)) for part in parts)
        return key.column.regexp_match(literal(f"^{expression}$", Text))

    def _key(self, name: Token) -> PartitionKey:
        key = self.keys.get(name.lower())
        if key is None:
            raise Invalid(
                f"{quoted(name.value)} is not a partition key. The keys are: {', '.join(self.keys)}."
            )
        if not key.is_ordered:
            raise Invalid(f"Filters take string, integer and date keys, and {key.name} is {key.type}.")
        return key


def _sort_key(key: PartitionKey, value: Token) -> str:
    text = value[1:-1] if value.type == "STRING" else value.value
    # As text, 9 would sort after 10.
    sort_key = None if key.is_text and value.type == "INTEGER" else key.sort_key(text)
    if sort_key is None:
        raise Invalid(f"The filter compares {key.name}, which is {key.type}, with {quoted(value.value)}.")
    return sort_key
