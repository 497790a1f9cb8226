"""The forms of steps and targets, as they are read and as they are given."""

from hub.graphql.declare import enum_type, input_type, output
from hub.workflows import forms
from hub.workflows.forms import JoinKind, StepKind, Summary

for _members in (JoinKind, StepKind, Summary):
    enum_type(_members)


@output
class FormColumn:
    """One item of a SELECT."""

    expression: str
    """In SQL, or `*`."""
    name: str
    """What follows AS. It may be empty."""
    summary: Summary | None
    """The function that takes the expression."""


@input_type
class FormColumnInput(FormColumn):
    """One item of a SELECT. It is left out while its expression is blank."""


@output
class FormCondition:
    """One of the conditions that must all hold."""

    left: str
    """In SQL. With no operator, it is the whole condition."""
    operator: str
    """Such as `>=`, `NOT IN` or `IS NULL`. It may be empty."""
    right: str
    """In SQL, so text has quotes. It may be empty."""


@input_type
class FormConditionInput(FormCondition):
    """One of the conditions that must all hold. It is left out while both sides are blank."""


@output
class FormJoin:
    """A further input."""

    kind: JoinKind
    """Which rows it keeps."""
    source: str
    """A step or dataset."""
    alias: str
    """It may be empty."""
    conditions: list[FormCondition]
    """What follows ON."""


@input_type
class FormJoinInput(FormJoin):
    """A further input."""

    conditions: list[FormConditionInput]  # type: ignore[assignment]
    """What follows ON."""


@output
class StepForm:
    """A SELECT with at most joins, a WHERE and a GROUP BY."""

    source: str
    """The step or dataset after FROM."""
    alias: str
    """It may be empty."""
    joins: list[FormJoin]
    """In order."""
    conditions: list[FormCondition]
    """What follows WHERE."""
    group_by: list[str]
    """In SQL."""
    columns: list[FormColumn]
    """All that it selects, the grouping columns too."""


@input_type
class StepFormInput:
    """A SELECT to write."""

    source: str
    """The step or dataset after FROM."""
    alias: str = ""
    """Its short name."""
    joins: list[FormJoinInput] | None = None
    """In order."""
    conditions: list[FormConditionInput] | None = None
    """What follows WHERE."""
    group_by: list[str] | None = None
    """In SQL."""
    columns: list[FormColumnInput] | None = None
    """All that it selects, the grouping columns too. With none, `*`."""

    def as_form(self) -> forms.Form:
        def conditions(given: list[FormConditionInput] | None) -> list[forms.Condition]:
            return [forms.Condition(**vars(each)) for each in given or ()]

        joins = [forms.Join(j.kind, j.source, j.alias, conditions(j.conditions)) for j in self.joins or ()]
        columns = [forms.Column(**vars(column)) for column in self.columns or ()]
        where, group_by = conditions(self.conditions), self.group_by or []
        return forms.Form(self.source, self.alias, joins, where, group_by, columns)


@output
class Target:
    """An output in workflow.toml."""

    step: str
    """The step whose rows are stored."""
    dataset: str
    """As database.table."""
    mode: str
    """overwrite, append or overwrite_partitions."""
    partition_by: list[str]
    """Columns."""
    not_null: list[str]
    """Columns that must have a value."""
    unique: list[str]
    """Columns that together identify a row."""
    min_rows: int
    """The fewest rows that a run may write."""


@input_type
class TargetInput(Target):
    """An output to write into workflow.toml."""
