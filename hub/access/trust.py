"""How far a user is trusted with a fabric's agents."""

from enum import IntEnum
from typing import Any

from sqlalchemy import ColumnElement, case, exists, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.access.tables import grants
from hub.entities.store import HUB_ID
from hub.entities.tables import entities


class Trust(IntEnum):
    NONE = 0
    # May run code on the fabric.
    CODE = 1
    # Also on an agent that shares the hub's OS user.
    ADMIN = 2


def trust_in(user: gate.Id, fabric: gate.Id) -> ColumnElement[Any]:
    is_admin = exists().where(gate.held_by(user), gate.gives(Privilege.ADMIN), grants.c.entity_id == HUB_ID)
    may_run_code = select(gate.permits(user, Privilege.USE)).where(entities.c.id == fabric).scalar_subquery()
    return case((is_admin, Trust.ADMIN.value), (may_run_code, Trust.CODE.value), else_=Trust.NONE.value)
