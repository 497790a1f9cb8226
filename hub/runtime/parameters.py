"""Parameters given on a command line."""

from __future__ import annotations

from dataclasses import replace
from datetime import date, datetime
from typing import Any

from hub.runtime.job import Failed, Plan

_READERS: dict[type, Any] = {
    bool: lambda text: bool(("false", "true").index(text.lower())),
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
}


def with_parameters(plan: Plan, given: list[str]) -> Plan:
    """Each is NAME=VALUE, and takes the type of its default."""
    parameters = dict(plan.parameters)
    for assignment in given:
        name, sign, text = assignment.partition("=")
        if not sign or name not in parameters:
            raise Failed(
                f"{assignment!r} is not NAME=VALUE for one of the parameters: {', '.join(parameters)}."
            )
        kind = type(parameters[name])
        try:
            parameters[name] = _READERS.get(kind, kind)(text)
        except ValueError:
            raise Failed(f"{text!r} does not fit {name}, whose default is {parameters[name]}.") from None
    return replace(plan, parameters=parameters)
