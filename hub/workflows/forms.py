"""A plain SELECT as the fields of a form, and those fields as SQL. Expressions keep their own spelling."""

from dataclasses import dataclass, field
from enum import Enum


class StepKind(Enum):
    """What a step with a form mainly does."""

    SOURCE = "source"
    SELECT = "select"
    FILTER = "filter"
    JOIN = "join"
    AGGREGATE = "aggregate"


class JoinKind(Enum):
    """Which rows a join keeps."""

    INNER = "JOIN"
    LEFT = "LEFT JOIN"
    RIGHT = "RIGHT JOIN"
    FULL = "FULL JOIN"
    SEMI = "LEFT SEMI JOIN"
    ANTI = "LEFT ANTI JOIN"


class Summary(Enum):
    """A function of all the rows of a group."""

    COUNT = "count({})"
    COUNT_DISTINCT = "count(DISTINCT {})"
    SUM = "sum({})"
    AVG = "avg({})"
    MIN = "min({})"
    MAX = "max({})"


@dataclass(frozen=True)
class Column:
    expression: str
    name: str = ""
    summary: Summary | None = None


@dataclass(frozen=True)
class Condition:
    """With no operator, `left` is all of it."""

    left: str
    operator: str = ""
    right: str = ""


@dataclass(frozen=True)
class Join:
    kind: JoinKind
    source: str
    alias: str
    conditions: list[Condition]


@dataclass(frozen=True)
class Form:
    source: str
    alias: str = ""
    joins: list[Join] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    group_by: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)

    @property
    def kind(self) -> StepKind:
        if self.joins:
            return StepKind.JOIN
        if self.group_by or any(column.summary for column in self.columns):
            return StepKind.AGGREGATE
        if self.conditions:
            return StepKind.FILTER
        return StepKind.SOURCE if "." in self.source else StepKind.SELECT
