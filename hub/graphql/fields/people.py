"""Users, teams and tokens."""

from datetime import datetime

import strawberry

from hub.access import tokens
from hub.catalog import entities as catalog
from hub.entities.kinds import Kind
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, Query, field, input_type, output
from hub.graphql.nodes import Team, User
from hub.graphql.scalars import as_id


@input_type
class CreateUserInput:
    """A new user."""

    name: str
    """A login or an email address."""


@input_type
class CreateTeamInput:
    """A new team."""

    name: str
    """Such as analysts."""


@input_type
class CreateTokenInput:
    """A new token."""

    user: str
    """The name of the user that it stands for."""
    label: str | None = None
    """What it is for."""
    expires_at: datetime | None = None
    """By default, never."""


@output
class NewToken:
    """A token, the one time that its secret is shown."""

    id: strawberry.ID
    """Names the token, and is no secret."""
    secret: str
    """The hub keeps only its digest."""


@field(Query)
async def viewer(info: Info) -> User:
    """The user who is signed in."""
    return await User.referenced(info, info.context.session.caller.user_id)


@field(Mutation)
async def create_user(info: Info, input: CreateUserInput) -> User:
    """Makes a user, who can see and change nothing until granted."""
    async with info.context.session.write() as tx:
        return User.of(await catalog.create(tx, Kind.USER, input.name))


@field(Mutation)
async def create_team(info: Info, input: CreateTeamInput) -> Team:
    """Makes a team."""
    async with info.context.session.write() as tx:
        return Team.of(await catalog.create(tx, Kind.TEAM, input.name))


@field(Mutation)
async def create_token(info: Info, input: CreateTokenInput) -> NewToken:
    """Makes a token that carries all of a user's rights."""
    async with info.context.session.write() as tx:
        user = await catalog.require_named(tx, Kind.USER, input.user)
        token, secret = await tokens.create(tx, user, input.label, input.expires_at)
    return NewToken(id=as_id(token.id), secret=secret)
