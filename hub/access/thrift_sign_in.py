"""Who a metastore client is. The user name that it claims counts for nothing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from uuid import UUID

from hub.access import local_peer, tokens
from hub.access.admin import LOCAL_ADMIN
from hub.access.local_peer import Address
from hub.aspects import store as aspect_store
from hub.aspects.builtin.trusted_networks import TrustedNetworks
from hub.db.database import Database
from hub.entities import store
from hub.entities.session import THE_HUB, Caller, Session
from hub.errors import Unauthenticated


@dataclass(frozen=True)
class Peer:
    client: Address
    server: Address
    is_encrypted: bool


async def sign_in(
    database: Database, fabric_id: UUID, peer: Peer, groups: Sequence[str]
) -> tuple[Session, bool]:
    """Also says whether that rests on a trusted network. Stock Spark can send a token only as a group."""
    token = next((group for group in groups if group.startswith(tokens.PREFIX)), None)
    if token and (peer.is_encrypted or ip_address(peer.client[0]).is_loopback):
        return await tokens.sign_in(database, token, metastore_of=fabric_id), False
    if not token and await asyncio.to_thread(local_peer.is_own_user, peer.client, peer.server):
        return Session(database, LOCAL_ADMIN), False
    if caller := await _trusted(database, fabric_id, peer):
        if token:
            return await tokens.sign_in(database, token, metastore_of=fabric_id), True
        return Session(database, caller), True
    if token:
        raise Unauthenticated(
            "A token from another machine must come over TLS, and this one has crossed the network in the "
            "clear. Revoke it, and use the settings that `weft fabric conf` writes."
        )
    raise Unauthenticated(
        "Only the hub's own OS user is served without a token. `weft fabric conf` writes Spark's settings "
        "for one; for PyIceberg, set ugi to USER:TOKEN."
    )


async def _trusted(database: Database, fabric_id: UUID, peer: Peer) -> Caller | None:
    """The user of the narrowest network that holds the client."""
    async with Session(database, THE_HUB).read() as tx:
        trusted = await aspect_store.read(tx, fabric_id, TrustedNetworks)
        holding = [
            n
            for n in (trusted.networks if trusted else [])
            if ip_address(peer.client[0]) in ip_network(n.cidr)
        ]
        if not holding:
            return None
        user = await store.get(tx, UUID(max(holding, key=lambda n: ip_network(n.cidr).prefixlen).user))
    return None if user.deleted_at else Caller(user.id, user.name)
