"""Facts and aspect versions, as GraphQL shows them."""

from datetime import datetime
from typing import Any

import strawberry
from strawberry.scalars import JSON

from hub.aspects.documents import differences
from hub.catalog import history
from hub.graphql.context import Info
from hub.graphql.declare import computed, output
from hub.graphql.nodes import Fabric, Node, User
from hub.graphql.scalars import as_id


@output
class Difference:
    """One changed value in a document. Objects are compared key by key, and anything else whole."""

    path: list[str]
    """The keys that lead to it. Empty for the whole document."""
    before: JSON | None
    """Null if it was absent."""
    after: JSON | None
    """Null if it is now absent."""


@output
class AspectVersion:
    """An aspect at one version."""

    name: str
    """The aspect's name."""
    version: int
    """Counts from 1."""
    document: JSON | None
    """Null in the version that removed the aspect."""
    at: datetime
    """When it was committed. Reading `asOf` this time gives this version."""
    fact: strawberry.Private[history.Fact]

    @classmethod
    def of(cls, fact: history.Fact) -> "AspectVersion":
        assert fact.aspect and fact.version
        return cls(name=fact.aspect, version=fact.version, document=fact.data, at=fact.at, fact=fact)

    @computed()
    async def author(self, info: Info) -> User | None:
        """The user whose token made it. Null for the hub's own upkeep."""
        return await User.referenced(info, self.fact.actor_id) if self.fact.actor_id else None

    @computed(returns=list[Difference])
    async def diff(self, info: Info) -> Any:
        """What changed since the version before. Past 100 changes, it is one: the whole document."""
        before = await info.context.load(history.versions, (self.fact.entity_id, self.name, self.version - 1))
        return differences(before.data if before else None, self.document)


@output
class Fact:
    """One change: who, when and what. Facts are never altered."""

    cursor: str
    """Pass it to `changes` as `after` to resume just past this fact."""
    at: datetime
    """When it was committed. The facts of one transaction share a time."""
    action: str
    """Such as created, renamed, deleted, undeleted, aspect_set, granted, refs_moved or partitions_added."""
    data: JSON | None
    """The details, which depend on the action."""
    token_id: strawberry.ID | None
    """The id of the token that was used. The hub's own OS user needs none over Thrift."""
    aspect: AspectVersion | None
    """The version that it made, if it set or removed an aspect."""
    fact: strawberry.Private[history.Fact]

    @classmethod
    def of(cls, fact: history.Fact) -> "Fact":
        return cls(
            cursor=str(fact.position),
            at=fact.at,
            action=fact.action,
            data=fact.data,
            token_id=as_id(fact.token_id) if fact.token_id else None,
            aspect=AspectVersion.of(fact) if fact.aspect else None,
            fact=fact,
        )

    @computed()
    async def actor(self, info: Info) -> User | None:
        """Who did it. Null for the hub's own upkeep."""
        return await User.referenced(info, self.fact.actor_id) if self.fact.actor_id else None

    @computed()
    async def entity(self, info: Info) -> Node:
        """What it was done to, as that is today."""
        return await Node.referenced(info, self.fact.entity_id)

    @computed()
    async def fabric(self, info: Info) -> Fabric | None:
        """The fabric that it happened on, if on just one."""
        return await Fabric.referenced(info, self.fact.fabric_id) if self.fact.fabric_id else None
