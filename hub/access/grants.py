"""Giving and taking privileges."""

from uuid import UUID, uuid4

from sqlalchemy import delete
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate
from hub.access.gate import Privilege
from hub.access.tables import grants
from hub.entities import store
from hub.entities.session import Transaction
from hub.entities.store import Entity


async def give(
    tx: Transaction, principal_id: UUID, privilege: Privilege, entity_id: UUID, fabric_id: UUID | None = None
) -> None:
    """Adds a grant without asking the gate."""
    values = {"principal_id": principal_id, "entity_id": entity_id, "privilege": privilege}
    statement = insert(grants).on_conflict_do_nothing().returning(grants.c.id)
    if await tx.value(statement, values | {"id": uuid4(), "fabric_id": fabric_id}):
        tx.record(
            "granted",
            entity_id,
            await _details(tx, principal_id, privilege),
            fabric_id=fabric_id,
        )


async def take(
    tx: Transaction, principal_id: UUID, privilege: Privilege, entity_id: UUID, fabric_id: UUID | None
) -> bool:
    """Removes a grant without asking the gate. Says whether there was one."""
    statement = delete(grants).filter_by(
        principal_id=principal_id, entity_id=entity_id, privilege=privilege, fabric_id=fabric_id
    )
    if removed := bool(await tx.value(statement.returning(grants.c.id))):
        tx.record(
            "revoked",
            entity_id,
            await _details(tx, principal_id, privilege),
            fabric_id=fabric_id,
        )
    return removed


async def give_to_creator(tx: Transaction, entity: Entity, fabric_id: UUID | None = None) -> None:
    """Whoever makes something may manage it. What they make on a fabric gives them nothing on another."""
    if tx.caller.user_id and not await gate.allowed(tx, Privilege.WRITE, entity.id, fabric_id):
        await give(tx, tx.caller.user_id, Privilege.ADMIN, entity.id, fabric_id)


async def _details(tx: Transaction, principal_id: UUID, privilege: Privilege) -> dict[str, str]:
    principal = await store.get(tx, principal_id)
    return {
        "principal": str(principal_id),
        "name": f"{principal.kind}:{principal.name}",
        "privilege": privilege,
    }
