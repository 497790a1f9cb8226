"""A look-up's conditions as Arrow expressions. So no value is ever SQL, and row groups are skipped."""

import base64
import json
import math
from datetime import UTC, datetime, time, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hub.errors import Invalid, quoted
from hub.streams.lookup.question import Question
from hub.streams.lookup.values import arrow_type, from_json
from hub.workflows.streams.view_plan import ViewPlan


def wanted_by(plan: ViewPlan, question: Question) -> Any:
    condition = pc.scalar(True)
    keys = {column.name.lower(): column for column in plan.columns if column.key}
    for name, value in question.key.items():
        if not (column := keys.get(name.lower())):
            known = ", ".join(column.name for column in keys.values())
            remedy = f"Use some of: {known}" if keys else "It has none, so give none"
            raise Invalid(f"The view has no key {quoted(name)}. {remedy}.")
        condition &= _equal(pc.field(column.key), from_json(name, column.type, value))
    if question.since:
        condition &= pc.field(_bin_name(plan)) >= _first_bin_from(plan, question.since)
    if question.until:
        condition &= pc.field(_bin_name(plan)) < _first_bin_from(plan, question.until)
    if question.after:
        condition &= beyond(plan, _place_of(plan, question.after))
    return condition


def beyond(plan: ViewPlan, place: list[Any]) -> Any:
    """The rows whose keys sort after these: nulls first, NaN last. It is never null."""
    condition = pc.scalar(False)
    for key, value in reversed(list(zip(plan.keys, place, strict=True))):
        column = pc.field(key.name)
        condition = _greater(column, value) | (_equal(column, value) & condition)
    return condition


def cursor_of(plan: ViewPlan, keys: list[Any]) -> str:
    return base64.urlsafe_b64encode(json.dumps([plan.digest[:8], *keys]).encode()).decode()


def _place_of(plan: ViewPlan, cursor: str) -> list[Any]:
    try:
        digest, *keys = json.loads(base64.urlsafe_b64decode(cursor))
        place = [from_json(key.name, key.type, value) for key, value in zip(plan.keys, keys, strict=True)]
    except (ValueError, TypeError, RecursionError, Invalid):
        digest = None
    if digest != plan.digest[:8]:
        raise Invalid(
            f"This view has no place {quoted(cursor)}. Pass a page's endCursor, or start again if the view's "
            "definition has changed."
        )
    return place


def _equal(column: Any, value: Any) -> Any:
    if not value.is_valid:
        return column.is_null()
    return column.is_valid() & (column.is_nan() if _is_nan(value) else column == value)


def _greater(column: Any, value: Any) -> Any:
    if not value.is_valid:
        return column.is_valid()
    if _is_nan(value):
        return pc.scalar(False)
    greater = column > value
    return column.is_valid() & (greater | column.is_nan() if pa.types.is_floating(value.type) else greater)


def _is_nan(value: Any) -> bool:
    return pa.types.is_floating(value.type) and math.isnan(value.as_py())


def _bin_name(plan: ViewPlan) -> str:
    if not plan.bin:
        raise Invalid("The view has no time among its keys. Leave out the range, or group by date_trunc().")
    return plan.bin


def _first_bin_from(plan: ViewPlan, moment: datetime) -> Any:
    type_ = arrow_type(next(key.type for key in plan.keys if key.name == plan.bin))
    moment = moment.astimezone(UTC)
    if type_ == pa.date32():
        return pa.scalar(moment.date() + timedelta(days=moment.time() != time()), type_)
    return pa.scalar(moment, type_)
