"""Who a metastore client is. The user name that it claims counts for nothing."""

import asyncio
from collections.abc import Sequence

from hub.access import local_peer, tokens
from hub.access.admin import LOCAL_ADMIN
from hub.access.local_peer import Address
from hub.db.database import Database
from hub.entities.session import Session
from hub.errors import Unauthenticated


async def sign_in(database: Database, groups: Sequence[str], client: Address, server: Address) -> Session:
    """Stock Spark can send a token only as one of its user's groups."""
    for group in groups:
        if group.startswith(tokens.PREFIX):
            return await tokens.sign_in(database, group)
    if await asyncio.to_thread(local_peer.is_own_user, client, server):
        return Session(database, LOCAL_ADMIN)
    raise Unauthenticated(
        "Only the hub's own OS user is served without a token. Send one as a group: set "
        "hadoop.user.group.static.mapping.overrides to USER=TOKEN in core-site.xml, or PyIceberg's ugi to "
        "USER:TOKEN."
    )
