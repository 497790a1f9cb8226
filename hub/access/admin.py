"""The user `admin`, whom the first start makes."""

from pathlib import Path
from uuid import UUID

from sqlalchemy import select

from hub.access import grants, tokens
from hub.access.gate import Privilege
from hub.db.database import Database
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import THE_HUB, Caller, Session
from hub.entities.store import HUB_ID
from hub.entities.tables import entities
from hub.secrets.private_files import create_once

ADMIN_ID = UUID("00000000-0000-4000-8000-000000000001")

# The hub's own OS user can read admin.token, so it is the admin without one.
LOCAL_ADMIN = Caller(ADMIN_ID, "admin")


async def set_up(database: Database, token_file: Path) -> None:
    """Makes the admin if need be, and a token unless the file holds one from this database."""
    async with Session(database, THE_HUB).write() as tx:
        await store.lock(tx, HUB_ID)
        if not await store.first(tx, select(entities).where(entities.c.id == ADMIN_ID)):
            await store.create(tx, Kind.USER, LOCAL_ADMIN.name, entity_id=ADMIN_ID)
            await grants.give(tx, ADMIN_ID, Privilege.ADMIN, HUB_ID)
        if not await tokens.was_issued(tx, token_in(token_file)):
            _, secret = await tokens.issue(tx, ADMIN_ID, token_file.name)
            _replace(token_file, secret)


def token_in(file: Path) -> str:
    return file.read_text(errors="replace").strip() if file.exists() else ""


def _replace(file: Path, secret: str) -> None:
    file.unlink(missing_ok=True)
    create_once(file, f"{secret}\n".encode())
