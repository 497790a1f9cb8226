"""Splits a SQL script into statements, by the rules of Spark's lexer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

# Whatever is left open runs to the end, where Spark will say what is wrong with it.
_TOKEN = re.compile(
    r"""(?P<comment> --(?:\\\n|[^\r\n])* | /\*(?!\+) )
    | [rR]'[^']*'? | [rR]"[^"]*"? | `[^`]*`? | \$\$.*?(?:\$\$|\Z)
    | '(?:[^'\\]+|\\.)*'? | "(?:[^"\\]+|\\.)*"?
    | \w+ | \S""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*(?!\+)|\*/")
# Neither BEGIN nor END is reserved, so they count only where a statement can start.
_BEFORE_A_STATEMENT = {";", ":", "BEGIN", "ATOMIC", "THEN", "ELSE", "DO", "LOOP", "REPEAT"}
_AFTER_A_COLUMN = {"WHEN", "ELSE", "AND", "OR", "IS", "IN", "NOT", "LIKE", "BETWEEN"}
_OTHER_ENDS = {"IF", "CASE", "WHILE", "LOOP", "REPEAT", "FOR"}


class Statement(NamedTuple):
    line: int
    text: str


def split(script: str) -> list[Statement]:
    """Without the comments around them. A BEGIN ... END block is one statement."""
    tokens = list(tokens_of(script))
    words = [token[0].upper() for token in tokens]
    statements, first, line, counted = [], 0, 1, 0
    while first < len(tokens):
        after = end_of(words, first)
        if after > first:
            start = tokens[first].start()
            line, counted = line + script.count("\n", counted, start), start
            statements.append(Statement(line, script[start : tokens[after - 1].end()]))
        first = after + 1
    return statements


def end_of(words: list[str], first: int) -> int:
    """The place of the semicolon that ends the statement, or the number of words."""
    is_block = words[first] == "BEGIN" or has_label(words, first)
    depth, previous, in_handler = 0, ";", False
    for place in range(first, len(words)):
        word, following = words[place], "".join(words[place + 1 : place + 2])
        if word == ";" and not depth:
            return place
        if is_block and word == "BEGIN" and (previous in _BEFORE_A_STATEMENT or in_handler):
            depth += (following.isidentifier() and following not in _AFTER_A_COLUMN) or following == "("
        elif depth and word == "END" and previous in (";", "BEGIN", "ATOMIC"):
            depth -= following not in _OTHER_ENDS
        in_handler = (previous, word) == ("HANDLER", "FOR") or (in_handler and word not in (";", "BEGIN"))
        previous = word
    return len(words)


def has_label(words: list[str], first: int) -> bool:
    """As in `outer: BEGIN`. In `SELECT :begin`, the colon is a parameter's."""
    return words[first + 1 : first + 3] == [":", "BEGIN"] and words[first] not in ("SELECT", "VALUES")


def tokens_of(script: str, position: int = 0) -> Iterator[re.Match[str]]:
    while token := _TOKEN.search(script, position):
        position = token.end()
        if not token["comment"]:
            yield token
        elif token[0] == "/*":
            depth = 1
            while depth and (edge := _COMMENT_EDGE.search(script, position)):
                depth, position = depth + (1 if edge[0] == "/*" else -1), edge.end()
            if depth:
                yield from re.compile(".+", re.DOTALL).finditer(script, token.start())
                return
