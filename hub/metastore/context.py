"""One caller's way into one fabric's metastore."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from sqlalchemy import Uuid, bindparam, exists, select

from hub.access import tokens
from hub.aspects.builtin.storage import Storage
from hub.aspects.tables import aspects
from hub.entities.session import Session, Transaction
from hub.entities.tables import entities, is_still_live
from hub.errors import Conflict, Forbidden
from hub.metastore.file_work import FileWork
from hub.metastore.schema import attachments

# For statements that are built once, since building one costs more than running it.
USER = bindparam("user", type_=Uuid)
FABRIC = bindparam("fabric", type_=Uuid)
TOKEN_WORKS = tokens.still_works(bindparam("token", type_=Uuid))

# The lock keeps the fabric from being deleted or attached under a change.
_FABRIC_TO_CHANGE = (
    select(aspects.c.document, exists().where(attachments.c.fabric_id == FABRIC))
    .join_from(entities, aspects)
    .where(entities.c.id == FABRIC, is_still_live(), aspects.c.name == Storage.aspect_name, TOKEN_WORKS)
    .with_for_update(of=entities, read=True)
)


@dataclass(frozen=True, slots=True)
class Metastore:
    session: Session
    fabric_id: UUID
    # The hub's own files, which no table may claim.
    reserved: Sequence[Path]

    @property
    def scope(self) -> dict[str, UUID | None]:
        """The values of USER and FABRIC, and of the caller's token."""
        caller = self.session.caller
        return {"user": caller.user_id, "fabric": self.fabric_id, "token": caller.token_id}

    @asynccontextmanager
    async def change(self) -> AsyncIterator[tuple[Transaction, FileWork]]:
        """Rows and folders change together or not at all."""
        files = None
        try:
            async with self.session.write() as tx:
                found = await tx.rows(_FABRIC_TO_CHANGE, self.scope)
                if not found:
                    raise Conflict("This fabric has been deleted. Ask an admin to undelete it.")
                storage, is_attached = found[0]
                if is_attached:
                    raise Forbidden("This fabric mirrors another metastore. Make the change there.")
                files = FileWork(self.session.database, tx, Storage.model_validate(storage), self.reserved)
                yield tx, files
        except Exception:
            if files:
                await files.undo()
            raise


def now() -> int:
    return int(time.time())
