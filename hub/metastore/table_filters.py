"""Hive's filters on tables: by name, type, owner, last access or a property."""

import glob
from fnmatch import fnmatchcase
from typing import Any

from hub.errors import Invalid, quoted
from hub.metastore.filter_syntax import COMPARISONS, Filter, Junction, Term, like_parts

_PREFIX = "hive_filter_field_"
_PROPERTY = f"{_PREFIX}params__"
_ATTRIBUTES = {
    f"{_PREFIX}owner__": "owner",
    f"{_PREFIX}last_access__": "lastAccessTime",
    f"{_PREFIX}tableName__": "tableName",
    f"{_PREFIX}tableType__": "tableType",
}


def check(node: Filter) -> None:
    """Apart from matching, so that a bad filter is an error in an empty database too."""
    if isinstance(node, Junction):
        for part in node.parts:
            check(part)
    elif node.key not in _ATTRIBUTES and not node.key.startswith(_PROPERTY):
        raise Invalid(
            f"{quoted(node.key)} is not a field of a table. Use {', '.join(_ATTRIBUTES)} or {_PROPERTY}KEY."
        )
    elif _is_time(node) and not all(value.is_integer and len(value.text) < 20 for value in node.values):
        raise Invalid("The last access is compared with a number of seconds.")


def matches(node: Filter, table: Any) -> bool:
    if isinstance(node, Junction):
        return (all if node.word == "and" else any)(matches(part, table) for part in node.parts)
    attribute = _ATTRIBUTES.get(node.key)
    actual = (
        getattr(table, attribute) if attribute else table.parameters.get(node.key.removeprefix(_PROPERTY))
    )
    if actual is None:
        return False
    if node.sign == "like":
        return _is_like(actual, node.values[0].text)
    wanted = [int(value.text) if _is_time(node) else value.text for value in node.values]
    if node.sign in COMPARISONS:
        return bool(COMPARISONS[node.sign](actual, wanted[0]))
    return (actual in wanted) == (node.sign == "in")


def _is_time(term: Term) -> bool:
    return _ATTRIBUTES.get(term.key) == "lastAccessTime"


def _is_like(text: str, pattern: str) -> bool:
    if pattern.startswith("(?i)"):  # As Hive 4's client sends it.
        text, pattern = text.lower(), pattern[4:].lower()
    return fnmatchcase(
        text, "".join({".*": "*", ".": "?"}.get(part) or glob.escape(part) for part in like_parts(pattern))
    )
