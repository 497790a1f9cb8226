"""Renaming, deleting and undeleting."""

from strawberry import ID

from hub.graphql.context import Info
from hub.graphql.declare import Mutation, field
from hub.graphql.nodes import Node


@field(Mutation)
async def rename_entity(info: Info, entity: ID, name: str) -> Node:
    """Gives an entity another name. Its id, aspects and grants stay."""
    return Node.of(await info.context.services.lifecycle.rename(info.context.session, entity, name))


@field(Mutation)
async def delete_entity(info: Info, entity: ID) -> Node:
    """Deletes an entity and all beneath it. Their names become free, and nothing is forgotten."""
    return Node.of(await info.context.services.lifecycle.delete(info.context.session, entity))


@field(Mutation)
async def undelete_entity(info: Info, entity: ID) -> Node:
    """Brings back an entity and what was deleted with it, with their aspects and grants."""
    return Node.of(await info.context.services.lifecycle.undelete(info.context.session, entity))
