"""What a parsed script is made of."""

from dataclasses import dataclass
from typing import Any

from hub.workflows.faults import Fault


@dataclass(frozen=True)
class Statement:
    path: str
    line: int
    column: int
    # Without its semicolon.
    text: str
    # The offset of that semicolon, or of the script's end.
    end: int

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Sql(Statement):
    # Its tokens, in capitals.
    words: tuple[str, ...]

    def fault(self, line: int, column: int, message: str) -> Fault:
        """At a line and column of its own text."""
        return Fault(self.path, self.line + line - 1, column + (self.column - 1) * (line == 1), message)


@dataclass(frozen=True)
class Command(Statement):
    action: str
    keywords: tuple[str, ...]
    # By slot. A name of several parts has slashes between them, and a table's a dot.
    slots: dict[str, Any]

    def __getitem__(self, slot: str) -> Any:
        return self.slots[slot]

    def get(self, slot: str) -> Any:
        return self.slots.get(slot)

    def says(self, phrase: str) -> bool:
        return f" {phrase} " in f" {' '.join(self.keywords)} "
