from pydantic import Field

from hub.aspects.base import Aspect
from hub.entities.kinds import Kind


class Spark(Aspect, name="spark", on=(Kind.FABRIC,), set_by="admin"):
    """How Spark is started on a fabric."""

    profile: str
    """The kind of cluster that the settings began from."""
    settings: dict[str, str] = Field(default_factory=dict)
    """Spark properties for every run on the fabric."""
