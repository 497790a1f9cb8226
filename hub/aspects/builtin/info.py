from hub.aspects.base import Aspect
from hub.entities.kinds import Kind


class Info(Aspect, name="info", on=tuple(kind for kind in Kind if kind is not Kind.PHYSICAL_DATASET)):
    """What people say that this is."""

    title: str | None = None
    """A name for people to read."""
    description: str | None = None
    """Free text, in Markdown."""
