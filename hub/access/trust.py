"""How far a user is trusted with a fabric's agents."""

from enum import IntEnum
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.access.tables import grants
from hub.entities.store import HUB_ID


class Trust(IntEnum):
    NONE = 0
    # May run code on the fabric.
    CODE = 1
    # Also on an agent that shares the hub's OS user.
    ADMIN = 2


def trust_in(user: gate.Id, fabric: gate.Id) -> ColumnElement[Any]:
    """One pass over the grants, since each new table pays for it. Only the hub is above a fabric."""
    on_hub = grants.c.entity_id == HUB_ID
    level = case((on_hub & gate.gives(Privilege.ADMIN), Trust.ADMIN.value), else_=Trust.CODE.value)
    return (
        select(func.coalesce(func.max(level), Trust.NONE.value))
        .where(gate.held_by(user), gate.gives(Privilege.USE), on_hub | (grants.c.entity_id == fabric))
        .scalar_subquery()
    )
