"""Passwords and one-time links."""

from hub.access import browsers, passwords
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, field
from hub.graphql.nodes import User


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
