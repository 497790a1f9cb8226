"""Filters on lists of entities."""

from strawberry import ID
from strawberry.scalars import JSON

from hub.catalog import filters
from hub.catalog.filters import Comparison
from hub.graphql.declare import enum_type, input_type

enum_type(Comparison)


@input_type
class AspectCondition:
    """A condition on a field of an aspect, built-in or user-defined."""

    aspect: str
    """The aspect's name."""
    path: list[str] | None = None
    """The keys that lead to the field. Left out, the whole document."""
    op: Comparison = Comparison.EQ
    """LT, LE, GT and GE compare numbers with numbers and strings with strings. IN takes a list of choices.
    CONTAINS asks whether an array has the value, or all of a list of values. EXISTS and MISSING take no
    value, and count null as missing. Only MISSING matches an entity that lacks the field."""
    value: JSON | None = None
    """What to compare with."""


@input_type
class EntityFilter:
    """Conditions that must all hold."""

    name_prefix: str | None = None
    """The name begins with this, in any letter case."""
    name_contains: str | None = None
    """The name holds this, in any letter case."""
    tag: str | None = None
    """It has this tag."""
    owner: ID | None = None
    """This user or team is among its owners."""
    aspects: list[AspectCondition] | None = None
    """Conditions on its aspects."""
    deleted: bool = False
    """Lists deleted entities instead of live ones."""


def to_filter(given: EntityFilter | None) -> filters.EntityFilter:
    if given is None:
        return filters.EntityFilter()
    conditions = tuple(
        filters.AspectCondition(c.aspect, c.path or [], c.op, c.value) for c in given.aspects or []
    )
    return filters.EntityFilter(
        given.name_prefix, given.name_contains, given.tag, given.owner, conditions, given.deleted
    )
