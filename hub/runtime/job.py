"""What a Spark process is asked to do."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Plan:
    """A workflow, checked and made ready for one fabric."""

    # SQL by step name, with each step after those that it reads.
    steps: dict[str, str]
    # The step that each dataset stores.
    outputs: dict[str, str]
    parameters: dict[str, Any]
    settings: dict[str, str]


@dataclass(frozen=True)
class Job:
    """Statements, then a workflow, then a query. Each may be left out."""

    statements: list[str] = field(default_factory=list)
    plan: Plan | None = None
    query: str | None = None


@dataclass(frozen=True)
class Outcome:
    rows_written: dict[str, int] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None
