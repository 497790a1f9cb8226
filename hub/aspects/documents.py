"""The limits of a document, and the difference between two."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from types import NoneType
from typing import Any

from pydantic_core import to_json

from hub.errors import Invalid, LimitExceeded

LARGEST = 2**20
DEEPEST = 32
MOST_DIFFERENCES = 100

_JSON_TYPES = (dict, list, str, int, float, NoneType)


@dataclass(frozen=True)
class Difference:
    path: list[str]
    before: Any
    after: Any


def check_limits(document: Any, what: str = "A document") -> None:
    level, depth, written_out = [document], 0, 0.0
    while level:
        for value in level:
            if not isinstance(value, _JSON_TYPES) or (isinstance(value, float) and not math.isfinite(value)):
                raise Invalid(f"{what} holds a variable with no value, or a number too large for JSON.")
        # Postgres stores 1e300 with all of its zeros.
        written_out += sum(
            abs(math.log10(abs(value))) for value in level if isinstance(value, float) and value
        )
        containers = [value for value in level if isinstance(value, dict | list)]
        depth += bool(containers)
        if depth > DEEPEST:
            raise LimitExceeded(f"{what} nests at most {DEEPEST} deep. Flatten it.")
        level = [
            inner for value in containers for inner in (value.values() if isinstance(value, dict) else value)
        ]
    if len(to_json(document)) + written_out > LARGEST:
        raise LimitExceeded(f"{what} has at most {LARGEST} bytes as JSON. Store less in it.")


def differences(before: Any, after: Any) -> list[Difference]:
    """Objects are compared key by key, and anything else whole. What is absent counts as null."""
    found = list(islice(_differences(before, after, ()), MOST_DIFFERENCES + 1))
    return found if len(found) <= MOST_DIFFERENCES else [Difference([], before, after)]


def _differences(before: Any, after: Any, path: tuple[str, ...]) -> Iterator[Difference]:
    # Python takes true for 1, and JSON does not.
    if before == after and to_json(before) == to_json(after):
        return
    sides = (before, after)
    if any(sides) and all(side is None or isinstance(side, dict) for side in sides):
        before, after = before or {}, after or {}
        for key in sorted(before.keys() | after.keys()):
            yield from _differences(before.get(key), after.get(key), (*path, key))
    else:
        yield Difference(list(path), before, after)
