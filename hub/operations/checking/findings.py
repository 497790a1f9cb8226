"""What a check finds, and the rules that are one query each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hub.entities.session import Transaction

MOST_EXAMPLES = 10

RESTORE = "Restore the last backup that checks clean, or undo the change that was made to the database."


class Problem(NamedTuple):
    name: str
    meaning: str
    remedy: str


@dataclass
class Finding:
    problem: Problem
    count: int = 0
    examples: list[str] = field(default_factory=list)


class Findings:
    """Counts every case of a problem, and keeps the first few."""

    def __init__(self) -> None:
        self.by_name: dict[str, Finding] = {}

    def add(self, problem: Problem, examples: Iterable[str], count: int | None = None) -> None:
        if examples := list(examples):
            finding = self.by_name.setdefault(problem.name, Finding(problem))
            finding.count += count or len(examples)
            finding.examples = [*finding.examples, *examples][:MOST_EXAMPLES]

    async def add_rows(self, tx: Transaction, problem: Problem, query: str) -> None:
        """The query gives a text for each case."""
        await tx.fetch("SET LOCAL enable_seqscan = on")
        rows = await tx.fetch(
            f"SELECT example, count(*) OVER () FROM ({query}) cases(example) ORDER BY 1 LIMIT {MOST_EXAMPLES}"
        )
        await tx.fetch("SET LOCAL enable_seqscan = off")
        if rows:
            self.add(problem, (row[0] for row in rows), rows[0][1])


def label(entity_id: str) -> str:
    """SQL for how an example names an entity, which may be missing."""
    named = f"SELECT concat(n.kind, ':', n.name, ' ') FROM entities n WHERE n.id = {entity_id}"
    return f"concat(({named}), '(', {entity_id}, ')')"
