from datetime import datetime

from pydantic import Field

from hub.aspects.base import Aspect, Long, Part
from hub.entities.kinds import Kind


class Bucket(Part):
    """A range of a column's values."""

    low: str
    """Where it begins."""
    high: str
    """Where the next one begins. The last one ends with the greatest value, and includes it."""
    count: Long
    """How many rows fall into it."""


class ValueCount(Part):
    """One of a column's values."""

    value: str
    """As text, cut to 100 characters."""
    count: Long
    """How many rows have it."""


class ColumnProfile(Part):
    """What a column holds. Of a nested or binary one, only the nulls are counted."""

    name: str
    """Its name."""
    type: str
    """As Spark SQL writes it."""
    nulls: Long
    """How many rows have none."""
    distinct: Long | None = None
    """How many different values there are, apart from null."""
    is_distinct_exact: bool = True
    """Above 100,000, it is an estimate."""
    min: str | None = None
    """The least value, as text. NaN and the infinities are left out here and in the histogram."""
    max: str | None = None
    """The greatest."""
    histogram: list[Bucket] = Field(default_factory=list)
    """For numbers, dates and times: up to 20 ranges of equal width."""
    top_values: list[ValueCount] = Field(default_factory=list)
    """Up to ten of the commonest values. One that only a single row has is left out."""


class Profile(Aspect, name="profile", on=(Kind.PHYSICAL_DATASET,), set_by="hub", searched=False):
    """What a table's rows held when it was last profiled."""

    profiled_at: datetime
    """When."""
    row_count: Long
    """How many rows it had."""
    columns: list[ColumnProfile]
    """In the table's order."""
