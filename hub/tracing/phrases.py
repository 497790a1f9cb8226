"""A script's select items and clauses, as they are written. For showing people where a column is used."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from sqlglot.tokenizer_core import Token, TokenType

from hub.errors import HubError
from hub.tracing.parsing import split
from hub.tracing.tokens import NESTING, word


class Role(Enum):
    VALUE = auto()
    TABLE = auto()
    CONDITION = auto()


_ROLES = {
    **dict.fromkeys(("SELECT", "SET", "EXTEND", "AGGREGATE"), Role.VALUE),
    **dict.fromkeys(("FROM", "JOIN", "LATERAL"), Role.TABLE),
    **dict.fromkeys(("ON", "USING", "WHERE", "GROUP BY", "HAVING", "QUALIFY", "ORDER BY"), Role.CONDITION),
    **dict.fromkeys(("UNION", "EXCEPT", "INTERSECT", "LIMIT", "WINDOW", "INSERT", "UPDATE", "|>"), None),
}
_BEFORE_JOIN = {"LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS", "SEMI", "ANTI", "NATURAL"}
_LITERALS = {TokenType.STRING, TokenType.NUMBER, TokenType.HINT}


class Phrase(NamedTuple):
    role: Role
    line: int
    text: str
    # Without its spacing and comments, and with only literals in their own letter case.
    spelling: tuple[str, ...]
    # In lower case: each name, with the `database.table` that its qualifier stands for, if that is known.
    mentions: frozenset[tuple[str | None, str]]
    # What a value is called. `*` passes every name along.
    output: str | None = None


@dataclass
class _Level:
    """What is open at one depth of brackets."""

    is_query: bool
    role: Role | None = None
    start: int = 0
    keyword: str = ""
    holds_query: bool = False


def phrases_of(text: str) -> list[Phrase]:
    """Each after those that are nested in it. Text that is not SQL has none."""
    try:
        return [phrase for tokens in split(text) for phrase in _of_statement(text, tokens)]
    except HubError:
        return []


def _of_statement(text: str, tokens: list[Token]) -> Iterator[Phrase]:
    words, tables, levels = [*map(word, tokens), ""], _aliases(tokens), [_Level(True)]

    def close(level: _Level, end: int) -> Iterator[Phrase]:
        while end > level.start and words[end - 1] in _BEFORE_JOIN and words[end] == "JOIN":
            end -= 1
        # The phrases of a query in FROM stand for themselves.
        if level.role and end > level.start and not (level.role is Role.TABLE and level.holds_query):
            yield _phrase(text, tokens[level.start : end], level, tables)

    for place, token in enumerate(tokens):
        level, said, step = levels[-1], words[place], NESTING.get(token.token_type, 0)
        if step > 0:
            levels.append(_Level(words[place + 1] in ("SELECT", "WITH", "FROM", "(")))
        elif step < 0 and len(levels) > 1:
            yield from close(levels.pop(), place)
            levels[-1].holds_query |= level.role is not None
        elif not level.is_query or (words[place - 1] in (".", "AS") and said != "SELECT"):
            continue
        elif said in _ROLES and words[place - 2 : place] not in (["IS", "DISTINCT"], ["NOT", "DISTINCT"]):
            if (said, words[place - 1]) != ("EXCEPT", "*"):
                yield from close(level, place)
                role = _ROLES[said]
                levels[-1] = _Level(True, role, place + (role is Role.VALUE), said)
        elif said == "," and level.role is Role.VALUE:
            yield from close(level, place)
            level.start = place + 1
        elif said in ("DISTINCT", "ALL") and place == level.start:
            level.start += 1
    yield from close(levels[-1], len(tokens))


def _phrase(text: str, tokens: list[Token], level: _Level, tables: dict[str, str]) -> Phrase:
    assert level.role
    spelling = tuple(t.text if t.token_type in _LITERALS else t.text.lower() for t in tokens)
    output, used = None, range(len(tokens))
    if level.role is Role.VALUE:
        if level.keyword == "SET" and "=" in spelling[1:]:
            output, used = spelling[spelling.index("=") - 1], used[spelling.index("=") :]
        elif spelling[0] == "*":
            output, used = "*", range(0)
        else:
            output, is_aliased = spelling[-1], spelling[-2:-1] in (("as",), (")",), ("end",))
            used = used[:-1] if is_aliased else used
    mentions = frozenset(
        (tables.get(spelling[at - 2]) if at > 1 and spelling[at - 1] == "." else None, spelling[at])
        for at in used
        if tokens[at].token_type not in _LITERALS and spelling[at + 1 : at + 2] != ("(",)
    )
    start, end = tokens[0].start, tokens[-1].end + 1
    return Phrase(level.role, text.count("\n", 0, start) + 1, text[start:end], spelling, mentions, output)


def _aliases(tokens: list[Token]) -> dict[str, str]:
    """Those that stand for one `database.table` in the whole statement."""
    texts, found = [*(token.text.lower() for token in tokens), "", "", ""], dict[str, set[str]]()
    for place, text in enumerate(texts[:-3]):
        if text in ("from", "join") and texts[place + 2] == "." and place + 3 < len(tokens):
            alias = texts[place + 5] if texts[place + 4] == "as" else texts[place + 4]
            for name in (alias, texts[place + 3]):
                found.setdefault(name, set()).add(f"{texts[place + 1]}.{texts[place + 3]}")
    return {name: tables.pop() for name, tables in found.items() if len(tables) == 1}
