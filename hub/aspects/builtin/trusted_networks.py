from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, Field

from hub.aspects.base import Aspect, Part, RefersTo
from hub.entities.kinds import Kind


class TrustedNetwork(Part):
    """Addresses whose metastore clients need neither a token nor TLS."""

    cidr: Annotated[str, AfterValidator(lambda text: str(ip_network(text)))]
    """Such as 10.1.0.0/16."""
    user: Annotated[str, RefersTo(Kind.USER)]
    """Whose grants those clients get."""


class TrustedNetworks(Aspect, name="trustedNetworks", on=(Kind.FABRIC,), set_by="admin"):
    """For a fabric's clients that can send no token and speak no TLS."""

    networks: list[TrustedNetwork] = Field(max_length=100)
    """Where two hold a client, the narrower counts."""
