"""The limits of a document, and the difference between two."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from hub.errors import Invalid, LimitExceeded

LARGEST = 2**20
DEEPEST = 32


@dataclass(frozen=True)
class Difference:
    path: list[str]
    before: Any
    after: Any


def check_limits(document: Any, what: str = "A document") -> None:
    level, depth = [document], 0
    while level:
        if any(isinstance(value, float) and not math.isfinite(value) for value in level):
            raise Invalid(f"{what} holds a number too large for JSON. Send it as a string.")
        containers = [value for value in level if isinstance(value, dict | list)]
        depth += bool(containers)
        if depth > DEEPEST:
            raise LimitExceeded(f"{what} nests at most {DEEPEST} deep. Flatten it.")
        level = [
            inner for value in containers for inner in (value.values() if isinstance(value, dict) else value)
        ]
    if len(to_json(document)) > LARGEST:
        raise LimitExceeded(f"{what} has at most {LARGEST} bytes as JSON. Store less in it.")


def differences(before: Any, after: Any, path: tuple[str, ...] = ()) -> Iterator[Difference]:
    """Objects are compared key by key, and anything else whole. What is absent counts as null."""
    sides = (before, after)
    if any(sides) and all(side is None or isinstance(side, dict) for side in sides):
        before, after = before or {}, after or {}
        for key in sorted(before.keys() | after.keys()):
            yield from differences(before.get(key), after.get(key), (*path, key))
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield Difference(list(path), before, after)
