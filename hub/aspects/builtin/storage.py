from typing import Annotated

from pydantic import AfterValidator, Field

from hub.aspects.base import Aspect
from hub.entities.kinds import Kind
from hub.files.locations import storage_root

Root = Annotated[str, AfterValidator(storage_root)]


class Storage(Aspect, name="storage", on=(Kind.FABRIC,), set_by="admin"):
    """The only places where the hub may create, move and delete a fabric's files."""

    warehouse: Root
    """Where new databases go."""
    extra_roots: list[Root] = Field(default_factory=list)
    """Further folders that may hold managed tables."""

    @property
    def roots(self) -> list[str]:
        return [self.warehouse, *self.extra_roots]
