"""The question that every feature asks before the hub sends a request."""

from hub.access import gate
from hub.access.gate import Privilege
from hub.aspects import store as aspect_store
from hub.aspects.builtin.outbound import Outbound
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID
from hub.errors import Forbidden
from hub.outbound import allow_list


async def rules(tx: Transaction) -> list[str]:
    outbound = await aspect_store.read(tx, HUB_ID, Outbound)
    return outbound.allowed if outbound else []


async def require_allowed(tx: Transaction, url: str) -> None:
    allow_list.require_allowed(url, await rules(tx))


async def is_allowed(tx: Transaction, url: str) -> bool:
    await gate.require_on_hub(tx, Privilege.READ)
    try:
        await require_allowed(tx, url)
    except Forbidden:
        return False
    return True
