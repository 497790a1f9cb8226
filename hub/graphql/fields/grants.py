"""Grants."""

import strawberry
from strawberry import ID

from hub.access.gate import Privilege
from hub.catalog import granting
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, computed, enum_type, field, input_type, output
from hub.graphql.nodes import Fabric, Node, Team, User

enum_type(Privilege)


@input_type
class GrantInput:
    """A privilege for a user or team on an entity and all beneath it."""

    principal: ID
    """Who holds it: an id, user:NAME or team:NAME."""
    privilege: Privilege
    """WRITE includes READ, and ADMIN includes all."""
    entity: ID
    """What it is on: an id, KIND:NAME, or hub."""
    fabric: str | None = None
    """The name of the one fabric where it counts, for a grant on a schema or dataset."""


@output
class Grant:
    """A privilege that a user or team holds on an entity and all beneath it."""

    privilege: Privilege
    """What it allows."""
    viewer_can_revoke: bool
    """Whether the caller may take it back. For one that is limited to a fabric, `admin` there is enough."""
    grant: strawberry.Private[granting.Grant]

    @classmethod
    def of(cls, grant: granting.Grant) -> "Grant":
        may_revoke = grant.is_administered and not grant.is_permanent
        return cls(privilege=grant.privilege, viewer_can_revoke=may_revoke, grant=grant)

    @computed()
    async def principal(self, info: Info) -> Node:
        """The user or team that holds it."""
        return await Node.referenced(info, self.grant.principal_id)

    @computed()
    async def entity(self, info: Info) -> Node:
        """What it is on."""
        return await Node.referenced(info, self.grant.entity_id)

    @computed()
    async def fabric(self, info: Info) -> Fabric | None:
        """The one fabric where it counts. Null for all."""
        return await Fabric.referenced(info, self.grant.fabric_id) if self.grant.fabric_id else None


@field(Mutation)
async def grant(info: Info, input: GrantInput) -> Grant:
    """Gives a privilege. Giving one that is held already changes nothing."""
    async with info.context.session.write() as tx:
        return Grant.of(await granting.grant(tx, **vars(input)))


@field(Mutation)
async def revoke(info: Info, input: GrantInput) -> Grant:
    """Takes back one grant, at once and on open connections too."""
    async with info.context.session.write() as tx:
        return Grant.of(await granting.revoke(tx, **vars(input)))


@field(Node)
async def grants(root: Node, info: Info) -> list[Grant]:
    """The grants made on it directly: all for its admins, and their own for others."""
    return [
        Grant.of(grant)
        for grant in await info.context.load(granting.listed, root.entity.id, "entity_id") or []
    ]


@field(User)
@field(Team)
async def held_grants(root: Node, info: Info) -> list[Grant]:
    """The grants that it holds directly: the caller's own, and those on what the caller administers."""
    return [
        Grant.of(grant)
        for grant in await info.context.load(granting.listed, root.entity.id, "principal_id") or []
    ]


@field(Node)
async def viewer_can(root: Node, info: Info) -> list[Privilege]:
    """The privileges that the caller has on it, by any grant."""
    return await info.context.load(granting.privileges, root.entity.id) or []
