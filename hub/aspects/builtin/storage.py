from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field
from sqlalchemy import select

from hub.aspects.base import Aspect
from hub.aspects.tables import aspects
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.tables import IS_LIVE, entities
from hub.errors import Invalid
from hub.files import locations

Root = Annotated[str, AfterValidator(locations.storage_root)]


class Storage(Aspect, name="storage", on=(Kind.FABRIC,), set_by="admin"):
    """The only places where the hub may create, move and delete a fabric's files."""

    warehouse: Root
    """Where new databases go."""
    extra_roots: list[Root] = Field(default_factory=list)
    """Further folders that may hold managed tables."""

    @property
    def roots(self) -> list[str]:
        return [self.warehouse, *self.extra_roots]

    async def check(self, tx: Transaction, entity_id: UUID) -> None:
        """Two fabrics in one warehouse would put tables of the same name in the same folder."""
        others = select(entities.c.name, aspects.c.document).join(aspects)
        own = locations.resolve(self.warehouse)
        for name, document in await tx.rows(
            others.where(
                entities.c.kind == Kind.FABRIC,
                aspects.c.name == self.aspect_name,
                entities.c.id != entity_id,
                IS_LIVE,
            )
        ):
            other = locations.resolve(document["warehouse"])
            if locations.is_within(own, other) or locations.is_within(other, own):
                raise Invalid(
                    f"{self.warehouse} overlaps the warehouse of the fabric '{name}'. Choose another folder."
                )
