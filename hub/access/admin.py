"""The user `admin`, whom the first start makes, and the way back in for an admin."""

from datetime import timedelta
from pathlib import Path
from uuid import UUID

from sqlalchemy import func, select

from hub.access import grants, passwords, tokens
from hub.access.gate import Privilege
from hub.access.tables import tokens as token_rows
from hub.db.batches import delete_in_batches
from hub.db.database import Database
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import THE_HUB, Caller, Session, Transaction
from hub.entities.store import HUB_ID, Entity
from hub.entities.tables import entities
from hub.errors import NotFound, quoted
from hub.secrets.private_files import replace

ADMIN_ID = UUID("00000000-0000-4000-8000-000000000001")

# The hub's own OS user can read admin.token, so it is the admin without one.
LOCAL_ADMIN = Caller(ADMIN_ID, "admin")

_ENDED_TOKENS_KEPT = timedelta(days=30)


async def set_up(database: Database, token_file: Path) -> None:
    """Makes the admin if need be, and a token unless the file holds one from this database."""
    async with Session(database, THE_HUB).write() as tx:
        await store.lock(tx, HUB_ID)
        if not await store.first(tx, select(entities).where(entities.c.id == ADMIN_ID)):
            await store.create(tx, Kind.USER, LOCAL_ADMIN.name, entity_id=ADMIN_ID)
            await grants.give(tx, ADMIN_ID, Privilege.ADMIN, HUB_ID)
        if not await tokens.was_issued(tx, token_in(token_file)):
            _, secret = await tokens.issue(tx, ADMIN_ID, token_file.name)
            replace(token_file, f"{secret}\n".encode())


async def recover(
    database: Database, token_file: Path, user_name: str | None, *, revoke: bool
) -> tuple[Entity, str]:
    """Makes a user an admin of the hub again, and gives a new token. Whoever can reach the database may."""
    async with Session(database, THE_HUB).write() as tx:
        await store.lock(tx, HUB_ID)
        user = await (store.get(tx, ADMIN_ID) if user_name is None else _latest_user(tx, user_name))
        user = await store.undelete(tx, user) if user.deleted_at else await store.lock(tx, user.id)
        await grants.give(tx, user.id, Privilege.ADMIN, HUB_ID)
        if revoke:
            await tokens.revoke_all(tx, token_rows.c.user_id == user.id)
            await passwords.forget(tx, user.id)
        _, secret = await tokens.issue(tx, user.id, token_file.name if user.id == ADMIN_ID else "recovery")
        tx.record("access_recovered", user.id, {"revoked": revoke})
    if user.id == ADMIN_ID:
        replace(token_file, f"{secret}\n".encode())
    return user, secret


async def forget_ended_tokens(database: Database, token_file: Path) -> None:
    """Those of the token file stay, or the next start would replace one that was revoked."""
    ended_at = func.least(token_rows.c.revoked_at, token_rows.c.expires_at)
    is_of_file = (token_rows.c.user_id == ADMIN_ID) & token_rows.c.label.is_not_distinct_from(token_file.name)
    await delete_in_batches(database, token_rows, ended_at < func.now() - _ENDED_TOKENS_KEPT, ~is_of_file)


def token_in(file: Path) -> str:
    return file.read_text(errors="replace").strip() if file.exists() else ""


async def _latest_user(tx: Transaction, name: str) -> Entity:
    """The live one of that name, or else the last to be deleted."""
    named = select(entities).where(entities.c.kind == Kind.USER, entities.c.key == name.lower())
    if user := await store.first(tx, named.order_by(entities.c.deleted_at.desc().nulls_first())):
        return user
    raise NotFound(f"There has been no user named {quoted(name)}. Leave the name out to recover `admin`.")
