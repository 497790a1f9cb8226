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
    """Workflows in turn, then a query. Either may be left out."""

    plans: list[Plan] = field(default_factory=list)
    query: str | None = None


@dataclass(frozen=True)
class Outcome:
    rows_written: dict[str, int] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None
