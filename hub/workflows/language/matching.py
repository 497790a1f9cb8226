"""Matches text against the forms of the commands, and keeps what would have let it get further."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, NamedTuple

from hub.workflows.faults import Fault
from hub.workflows.language.forms import FORMS, NAMES, TEXTS
from hub.workflows.language.source import Source

_VERBS = {text.split()[0] for text in FORMS.values()}
_DESCRIBED = {
    "JSON": "a JSON object",
    "CODE": 'a script in """',
    "NUMBER": "a number",
    "PARAMETER": "a :parameter",
    **{slot: what for slot, (what, _) in NAMES.items()},
    **TEXTS,
}


@dataclass(frozen=True)
class _Group:
    choices: list[list["_Group | str"]]
    is_optional: bool
    repeats: bool


class Piece(NamedTuple):
    # A keyword, or a slot in capitals.
    symbol: str
    value: Any
    at: int


@dataclass
class Matcher:
    source: Source
    furthest: int = 0
    expected: set[str] = field(default_factory=set)

    def command(self, at: int) -> tuple[str, list[Piece]] | None:
        """The action, and its pieces. The last is the semicolon, or the end of the script."""
        for action, form in _forms_from(self.source.word(at).lower()):
            for pieces, _ in self._match([*form, ";"], at, []):
                return action, pieces
        if self.furthest <= at:
            self.furthest, self.expected = at, set(_VERBS)
        return None

    def fault(self, *others: str) -> Fault:
        """`others` are further words that could have stood there."""
        wanted = sorted(_DESCRIBED.get(symbol, f"'{symbol}'") for symbol in self.expected)
        *most, last = wanted + ["Spark SQL"] * bool(others)
        word, words = (
            self.source.word(self.furthest).lower(),
            sorted({*self.expected, *map(str.lower, others)}),
        )
        advice = "".join(f" Did you mean '{near}'?" for near in get_close_matches(word, words, 1, 0.65))
        return self.source.unexpected(self.furthest, f"{', '.join(most)} or {last}" if most else last, advice)

    def _match(
        self, form: list[_Group | str], at: int, pieces: list[Piece]
    ) -> Iterator[tuple[list[Piece], int]]:
        if not form:
            yield pieces, at
            return
        first, *rest = form
        if isinstance(first, str):
            at = self.source.skip(at)
            if found := self._read(first, at):
                yield from self._match(rest, found[1], [*pieces, Piece(first, found[0], at)])
            elif at >= self.furthest:
                self.furthest, self.expected = at, {first} | (self.expected if at == self.furthest else set())
            return
        for choice in first.choices:
            # Each choice of a group that repeats may be taken once.
            others = _Group([one for one in first.choices if one is not choice], True, True)
            yield from self._match([*choice, *[others] * first.repeats, *rest], at, pieces)
        if first.is_optional:
            yield from self._match(rest, at, pieces)

    def _read(self, symbol: str, at: int) -> tuple[Any, int] | None:
        source = self.source
        if symbol in NAMES:
            return source.name(at)
        if symbol in TEXTS:
            return source.string(at)
        if symbol == "JSON":
            return source.document(at)
        if symbol == "CODE":
            return source.block(at) or source.string(at)
        found = _pattern(symbol).match(source.text, at)
        return (found[0], found.end()) if found else None


@cache
def _pattern(symbol: str) -> re.Pattern[str]:
    special = {"NUMBER": r"\d{1,9}\b", "PARAMETER": r":\w+", ";": r";|\Z", ",": ","}
    return re.compile(special.get(symbol) or rf"(?ai:{symbol})(?!-?\w)")


@cache
def _compiled() -> list[tuple[str, list[_Group | str]]]:
    return [(action, _choices(iter(re.findall(r"\w+|]\*|\S", text)))[0][0]) for action, text in FORMS.items()]


@lru_cache
def _forms_from(word: str) -> list[tuple[str, list[_Group | str]]]:
    return [(action, form) for action, form in _compiled() if form[0] == word]


def _choices(symbols: Iterator[str]) -> tuple[list[list[_Group | str]], str]:
    """Up to a closing bracket, and that bracket."""
    choices: list[list[_Group | str]] = [[]]
    for symbol in symbols:
        if symbol in (")", "]", "]*"):
            return choices, symbol
        if symbol == "|":
            choices.append([])
        elif symbol in ("(", "["):
            inner, closing = _choices(symbols)
            choices[-1].append(_Group(inner, symbol == "[", closing == "]*"))
        else:
            choices[-1].append(symbol)
    return choices, ""
