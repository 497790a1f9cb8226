"""Passwords, one-time links, and who users are at the provider."""

from hub.access import browsers, identities, passwords
from hub.catalog import single_sign_on
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, field, output
from hub.graphql.nodes import User


@output
class Identity:
    """Who a user is at the provider of single sign-on."""

    issuer: str
    """The provider's URL."""
    subject: str
    """Its `sub` claim for that person."""


@field(Mutation)
async def set_password(
    info: Info, password: str | None, current: str | None = None, user: str | None = None
) -> User:
    """Changes your password, given the `current` one. The hub's admins set anyone's. Null removes it."""
    return User.of(await passwords.change(info.context.session, user, password, current))


@field(User)
async def has_password(root: User, info: Info) -> bool | None:
    """Only the user and those who administer the user see it."""
    return await info.context.load(passwords.who_has_one, root.entity.id)


@field(Mutation)
async def create_sign_in_link(info: Info) -> str:
    """An address that signs one browser in as you, within 15 minutes. The sign-in ends with your token."""
    async with info.context.session.write() as tx:
        return await browsers.new_link(tx, info.context.base_url)


@field(User)
async def identity(root: User, info: Info) -> Identity | None:
    """Only the user and those who administer the user see it."""
    row = await info.context.load(identities.of_users, root.entity.id)
    return Identity(issuer=row.issuer, subject=row.subject) if row else None


@field(Mutation)
async def link_user(info: Info, user: str, subject: str) -> User:
    """Lets the provider's subject sign in as that user, who loses their password. For the hub's admins."""
    async with info.context.session.write() as tx:
        return User.of(await single_sign_on.link(tx, user, subject))


@field(Mutation)
async def unlink_user(info: Info, user: str) -> User:
    """Signs the user's browsers out, and ends the memberships that groups gave. For the hub's admins."""
    async with info.context.session.write() as tx:
        return User.of(await single_sign_on.unlink(tx, user))
