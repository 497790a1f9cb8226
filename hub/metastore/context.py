"""One caller's way into one fabric's metastore."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from sqlalchemy import Uuid, bindparam

from hub.entities import store
from hub.entities.session import Session, Transaction
from hub.metastore.file_work import FileWork

# For statements that are built once, since building one costs more than running it.
USER = bindparam("user", type_=Uuid)
FABRIC = bindparam("fabric", type_=Uuid)


@dataclass(frozen=True, slots=True)
class Metastore:
    session: Session
    fabric_id: UUID
    # The hub's own files, which no table may claim.
    reserved: Sequence[Path]

    @property
    def scope(self) -> dict[str, UUID | None]:
        """The values of USER and FABRIC."""
        return {"user": self.session.caller.user_id, "fabric": self.fabric_id}

    @asynccontextmanager
    async def change(self) -> AsyncIterator[tuple[Transaction, FileWork]]:
        """Rows and folders change together or not at all."""
        files = None
        try:
            async with self.session.write() as tx:
                await store.lock(tx, self.fabric_id, shared=True)
                files = await FileWork.on(self.fabric_id, self.session.database, tx, self.reserved)
                yield tx, files
        except Exception:
            if files:
                await files.undo()
            raise


def now() -> int:
    return int(time.time())
