"""Spark's window(time, '1 hour'), written as plain expressions for its start and its end."""

import re

from sqlglot import exp

from hub.tracing.syntax import call_name, string_in
from hub.workflows.streams.view_syntax import Refusal

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_DURATION = re.compile(rf"\s*([0-9]{{1,6}})\s+({'|'.join(_SECONDS)})s?\s*", re.IGNORECASE)


def windows_in(node: exp.Expr) -> list[exp.Expr]:
    return [part for part in node.walk() if call_name(part) == "window"]


def without_windows(node: exp.Expr) -> exp.Expr:
    """A window that stands alone is left: it is a struct of two keys."""

    def rewritten(part: exp.Expr) -> exp.Expr:
        if isinstance(part, exp.Dot) and call_name(part.this) == "window":
            if (edge := edges(part.this).get(part.name.lower())) is None:
                raise Refusal(part, "a window has a start and an end. Name one of them.")
            return edge
        return part

    result = node.transform(rewritten)
    if call_name(result) != "window" and windows_in(result):
        raise Refusal(node, "a window is a struct. Use its .start or its .end.")
    return result


def edges(window: exp.Expr) -> dict[str, exp.Expr]:
    """Windows are counted from the start of 1970 in UTC."""
    arguments = window.expressions
    durations = [_micros(one) for one in arguments[1:]]
    if not 1 <= len(durations) <= 3 or not durations[0] or durations[1:2] not in ([], durations[:1]):
        raise Refusal(window, "only windows that do not overlap are supported. Write window(time, '1 hour').")
    width, offset = durations[0], durations[2] if durations[2:] else 0
    micros = _call("unix_micros", exp.cast(arguments[0], "TIMESTAMPTZ"))
    past = _call("pmod", exp.Sub(this=micros.copy(), expression=_number(offset)), _number(width))
    start = _call("timestamp_micros", exp.Sub(this=micros, expression=past))
    end = exp.Add(this=_call("unix_micros", start.copy()), expression=_number(width))
    return {"start": start, "end": _call("timestamp_micros", end)}


def _micros(duration: exp.Expr) -> int:
    if not (found := _DURATION.fullmatch(string_in(duration))):
        advice = "Write it like '5 minutes', or use date_trunc() for months and years"
        raise Refusal(duration, f"a window lasts some seconds, minutes, hours, days or weeks. {advice}.")
    return int(found[1]) * _SECONDS[found[2].lower()] * 10**6


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _number(value: int) -> exp.Expr:
    return exp.Literal.number(value)
