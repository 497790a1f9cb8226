"""Partition values as text that sorts by the key's declared type, so one index serves every type."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from hub.db.text import escape

_INTEGER_TYPES = ("tinyint", "smallint", "int", "integer", "bigint")
_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")
_DATE = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})")


@dataclass(frozen=True, slots=True)
class PartitionKey:
    name: str
    type: str
    position: int  # From 1, as in SQL.

    @property
    def is_text(self) -> bool:
        return self.type.startswith(("string", "varchar", "char"))

    @property
    def is_ordered(self) -> bool:
        return self.is_text or self.type == "date" or self.type in _INTEGER_TYPES

    @property
    def column(self) -> str:
        """Spelled as in the index."""
        return f'(sort_keys[{self.position}] COLLATE "C")'

    def sort_key(self, value: str) -> str | None:
        """None for what is not of the key's type, such as the null marker: it fails every comparison."""
        if self.type in _INTEGER_TYPES:
            fits = _INTEGER.fullmatch(value) and -(2**63) <= int(value) < 2**63
            return f"{int(value) + 2**63:020d}" if fits else None
        if self.type == "date":
            return _iso_date(value)
        return escape(value)


def keys_of(table: Any) -> list[PartitionKey]:
    return [PartitionKey(key.name, key.type.lower(), i) for i, key in enumerate(table.partitionKeys, 1)]


def _iso_date(value: str) -> str | None:
    match = _DATE.fullmatch(value)
    try:
        return date(*map(int, match.groups())).isoformat() if match else None
    except ValueError:
        return None
