"""An Iceberg commit is one alter of a pointer, and no stale writer may put an old one back."""

from collections.abc import Mapping
from typing import Any

from hub.errors import Conflict
from hub.metastore.description import is_iceberg

POINTER, PREVIOUS = "metadata_location", "previous_metadata_location"


def is_repeat(old: Any, new: Any, context: Mapping[str, str]) -> bool:
    """Whether this retries a commit that went through. Refused, Iceberg would delete its live file."""
    key, expected = _expectation(context)
    if key != POINTER or expected in (None, old.parameters.get(POINTER)) or POINTER not in new.parameters:
        return False
    # Another commit may have followed it.
    return new.parameters[POINTER] != expected and new.parameters[POINTER] in (
        old.parameters.get(POINTER),
        old.parameters.get(PREVIOUS),
    )


def check_commit(old: Any, new: Any, context: Mapping[str, str]) -> None:
    key, expected = _expectation(context)
    if key and expected is not None:
        if key not in new.parameters:
            raise Conflict(f"The new table lacks the expected parameter '{key}'. Send it with its new value.")
        _require(old, key, expected)
    elif old.parameters.get(POINTER) and not new.parameters.get(POINTER) and is_iceberg(new):
        raise Conflict(f"An Iceberg table cannot lose its {POINTER}. Read the table again, and keep that.")
    elif old.parameters.get(POINTER) and new.parameters.get(POINTER) not in (None, old.parameters[POINTER]):
        # A lock alone does not stop a writer whose lease has run out.
        _require(old, POINTER, new.parameters.get(PREVIOUS))


def _expectation(context: Mapping[str, str]) -> tuple[str | None, str | None]:
    return context.get("expected_parameter_key"), context.get("expected_parameter_value")


def _require(old: Any, key: str, expected: str | None) -> None:
    if old.parameters.get(key) != expected:
        # Iceberg retries a commit only on these words.
        raise Conflict(
            f"The table has been modified. The parameter value for key '{key}' is "
            f"'{old.parameters.get(key)}'. The expected value was '{expected}'"
        )
