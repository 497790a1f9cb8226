"""Spark lets columns and fields share a name, and JSON's objects do not."""

from __future__ import annotations

from itertools import count


def distinct_names(given: list[str]) -> list[str]:
    """A second `id` becomes `id_2`."""
    taken, names = set(given), dict[str, None]()
    for name in given:
        if name in names:
            name = next(new for number in count(2) if (new := f"{name}_{number}") not in taken)
            taken.add(name)
        names[name] = None
    return list(names)
