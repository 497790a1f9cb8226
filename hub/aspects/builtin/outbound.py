from typing import Annotated

from pydantic import AfterValidator, Field

from hub.aspects.base import Aspect
from hub.entities.kinds import Kind
from hub.outbound.allow_list import normalize_rule


def _normalized(rules: list[str]) -> list[str]:
    return sorted(set(map(normalize_rule, rules)))


class Outbound(Aspect, name="outbound", on=(Kind.HUB,), set_by="admin"):
    """Where the hub may send requests of its own. Without it, nowhere."""

    allowed: Annotated[list[str], Field(max_length=1000), AfterValidator(_normalized)]
    """URLs, each of which allows its own scheme, host and port, at its path and beneath."""
