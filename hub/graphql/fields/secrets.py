"""Secrets, and the requests that the hub may make."""

from hub.catalog import outbound
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, Query, field, input_type
from hub.graphql.nodes import Secret


@input_type
class SetSecretInput:
    """A secret's new value."""

    name: str
    """The secret's name."""
    value: str
    """It is stored encrypted, and no field gives it back."""
    replace: bool = True
    """False refuses a name that is taken."""


@field(Mutation)
async def set_secret(info: Info, input: SetSecretInput) -> Secret:
    """Makes a secret, or replaces its value."""
    async with info.context.session.write() as tx:
        return Secret.of(await info.context.services.secrets.set(tx, **vars(input)))


@field(Query)
async def outbound_allows(info: Info, url: str) -> bool:
    """Whether the hub's `outbound` aspect lets it send a request to a URL. Nothing is sent."""
    async with info.context.session.read() as tx:
        return await outbound.is_allowed(tx, url)
