"""JSON as people write it."""

from typing import Any

from hub.errors import quoted


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON parsers would silently keep the last."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {quoted(key)} is there twice")
        found[key] = value
    return found
