"""Whether the hub is a restored copy on trial, as the facts tell."""

from uuid import UUID

from sqlalchemy import select

from hub.entities.session import Transaction
from hub.entities.store import HUB_ID
from hub.entities.tables import facts

_LAST = (
    select(facts.c.action, facts.c.data)
    .where(facts.c.entity_id == HUB_ID, facts.c.action.in_(("restored", "took_over")))
    .order_by(facts.c.position.desc())
    .limit(1)
)


async def ports_before_trial(tx: Transaction) -> dict[UUID, int] | None:
    """Each fabric's. None unless the hub is on trial."""
    last = await tx.row(_LAST)
    if last is None or last.action == "took_over":
        return None
    return {UUID(fabric_id): port for fabric_id, port in last.data["ports"].items()}
