"""Conditions on entities, by their names and by the fields of their aspects."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Text, and_, exists, func, literal, not_, or_
from sqlalchemy.dialects.postgresql import JSONB

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects import documents, registry
from hub.aspects.tables import aspects
from hub.catalog import definitions
from hub.catalog import entities as catalog
from hub.db.text import escape
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.tables import IS_LIVE, entities
from hub.errors import Invalid, LimitExceeded

MOST_CONDITIONS = 20
MOST_CHOICES = 200


class Comparison(Enum):
    """How a field of an aspect is compared with a value."""

    EQ = "eq"
    NE = "ne"
    LT = "lt"
    LE = "le"
    GT = "gt"
    GE = "ge"
    IN = "in"
    CONTAINS = "contains"
    EXISTS = "exists"
    MISSING = "missing"


@dataclass(frozen=True)
class AspectCondition:
    aspect: str
    path: Sequence[str]
    comparison: Comparison
    value: Any


@dataclass(frozen=True)
class EntityFilter:
    name_prefix: str | None = None
    name_contains: str | None = None
    tag: str | None = None
    owner: str | None = None
    aspects: Sequence[AspectCondition] = ()
    deleted: bool = False


async def compile_filter(tx: Transaction, wanted: EntityFilter) -> list[ColumnElement[bool]]:
    if len(wanted.aspects) > MOST_CONDITIONS:
        raise LimitExceeded(f"A filter has at most {MOST_CONDITIONS} conditions on aspects. Use fewer.")
    conditions: list[ColumnElement[bool]] = [~IS_LIVE if wanted.deleted else IS_LIVE]
    if wanted.name_prefix:
        # Names are ASCII, so this range is the prefix's, and the index serves it.
        prefix = wanted.name_prefix.lower()
        conditions += [entities.c.key >= prefix, entities.c.key < prefix + "\x7f"]
    if wanted.name_contains:
        conditions.append(func.strpos(entities.c.key, wanted.name_contains.lower()) > 0)

    on_aspects = list(wanted.aspects)
    if wanted.tag is not None:
        on_aspects.append(AspectCondition("tags", ["names"], Comparison.CONTAINS, wanted.tag.strip().lower()))
    if wanted.owner is not None:
        owner = await catalog.require_unseen(tx, wanted.owner, (Kind.USER, Kind.TEAM), deleted_too=True)
        on_aspects.append(AspectCondition("ownership", ["owners"], Comparison.CONTAINS, str(owner.id)))
    for name in {condition.aspect for condition in on_aspects} - registry.built_in().keys():
        await definitions.require(tx, name)
    if on_aspects:
        # Or a filter would tell what an aspect holds to those who may only see the entity's name.
        conditions += [gate.permits(tx.caller.user_id, Privilege.READ), *map(_on_aspect, on_aspects)]
    return conditions


def _on_aspect(condition: AspectCondition) -> ColumnElement[bool]:
    documents.check_limits(condition.value, "A filter's value")
    if len(condition.path) > documents.DEEPEST:
        raise LimitExceeded(f"A path has at most {documents.DEEPEST} keys, as deep as a document goes.")
    # Written out, so that the planner can tell whether the partial index applies.
    name = literal(condition.aspect, Text, literal_execute=True)
    holds = exists().where(aspects.c.entity_id == entities.c.id, aspects.c.name == name, _compared(condition))
    return not_(holds) if condition.comparison is Comparison.MISSING else holds


def _compared(condition: AspectCondition) -> ColumnElement[bool]:
    path, value = [escape(key) for key in condition.path], condition.value
    field = aspects.c.document.op("#>", return_type=JSONB)(literal(path, ARRAY(Text)))
    text = aspects.c.document.op("#>>", return_type=Text)(literal(path, ARRAY(Text)))

    def holds(part: Any) -> ColumnElement[bool]:
        """Containment, which the index serves."""
        if any(key.lstrip("-").isdigit() for key in path):  # It may be a position in an array.
            return field.op("@>", is_comparison=True)(literal(part, JSONB))
        for key in reversed(condition.path):
            part = {key: part}
        return aspects.c.document.op("@>", is_comparison=True)(literal(part, JSONB))

    def equals(other: Any) -> ColumnElement[bool]:
        return and_(holds(other), field == literal(other, JSONB))

    match condition.comparison, value:
        case Comparison.EXISTS | Comparison.MISSING, _:
            return func.jsonb_typeof(field) != "null"
        case _, None:
            raise Invalid(f"{condition.comparison.name} needs a value. To find nulls, use MISSING.")
        case Comparison.EQ, _:
            return equals(value)
        case Comparison.NE, _:
            return field != literal(value, JSONB)
        case Comparison.CONTAINS, _:
            return holds(value if isinstance(value, list) else [value])
        case Comparison.IN, list() if 0 < len(value) <= MOST_CHOICES:
            return or_(*map(equals, value))
        case Comparison.IN, _:
            raise Invalid(f"IN needs a list of 1 to {MOST_CHOICES} values.")
    compare = getattr(operator, condition.comparison.value)
    if isinstance(value, str):
        return and_(
            func.jsonb_typeof(field) == "string", compare(text.collate("C"), literal(escape(value), Text))
        )
    if type(value) in (int, float):
        return and_(func.jsonb_typeof(field) == "number", compare(field, literal(value, JSONB)))
    raise Invalid(f"{condition.comparison.name} compares numbers or strings. Give one as the value.")
