"""The file work of one transaction, which is undone if the transaction does not commit.

A move is first noted in `file_moves` on another connection, and the transaction deletes the note. So a
note that is there and unlocked belongs to a transaction that failed or crashed, and is moved back.
"""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, delete, insert, select, update

from hub.aspects import store as aspect_store
from hub.aspects.builtin.storage import Storage
from hub.db.database import Database
from hub.entities.session import THE_HUB, Session, Transaction
from hub.errors import Conflict, Invalid, Unavailable
from hub.files import disk, locations
from hub.files.roots import TRASH, Roots
from hub.metastore.references import is_in_use
from hub.metastore.schema import file_moves, trash

log = logging.getLogger(__name__)


class FileWork:
    def __init__(
        self, database: Database, tx: Transaction, storage: Storage, reserved: Sequence[Path]
    ) -> None:
        self.warehouse = storage.warehouse
        self.roots = Roots(storage.roots, reserved)
        self._database = database
        self._tx = tx
        self._created: list[str] = []
        self._moves: list[UUID] = []

    @classmethod
    async def on(
        cls, fabric_id: UUID, database: Database, tx: Transaction, reserved: Sequence[Path]
    ) -> "FileWork":
        storage = await aspect_store.read(tx, fabric_id, Storage)
        assert storage, "a fabric is made with its storage, which cannot be removed"
        return cls(database, tx, storage, reserved)

    def require_managed(self, location: str) -> None:
        if not self.roots.allow(locations.resolve(location)):
            raise Invalid(
                f"A managed table cannot be at {location}, which is not a place inside this fabric's storage "
                f"roots. Put it and its database under {self.warehouse}, make it an external table by giving "
                "a LOCATION, or ask an admin to add a root with setStorage."
            )

    async def create(self, *places: str) -> None:
        """Makes those of the folders that are inside the roots."""
        await asyncio.to_thread(
            disk.create, filter(self.roots.allow, map(locations.resolve, places)), self._created
        )

    async def measure(self, places: Sequence[str]) -> list[dict[str, str]]:
        """Hive's file statistics for each place: none for one outside the roots."""

        def statistics(folder: str) -> dict[str, str]:
            if not self.roots.allow(folder):
                return {}
            count, size = disk.measure(folder)
            return {"numFiles": str(count), "totalSize": str(size)}

        return await asyncio.to_thread(lambda: [statistics(locations.resolve(place)) for place in places])

    async def relocate(self, source: str, target: str) -> None:
        """Moves a table's or partition's files to their new place, which must be free."""
        self.require_managed(target)
        source, target = locations.resolve(source), locations.resolve(target)
        if await asyncio.to_thread(disk.has_content, target):
            raise Invalid(f"The folder {target} already holds files. Move them away, or use another name.")
        if disk.exists(source):
            await self._move(source, target)

    async def discard(self, location: str, table_id: UUID, *, in_place: bool = False) -> None:
        """Puts a folder in the trash, unless it is outside the roots or something still points into it.

        Left `in_place`, it stays readable for the queries that are running on it.
        """
        folder = locations.resolve(location)
        root = self.roots.root_of(folder)
        if root is None or not disk.exists(folder) or await is_in_use(self._tx, folder):
            return
        item = uuid4()
        kept_at = folder if in_place else f"{root}/{TRASH}/{item}"
        await self._tx.run(insert(trash).values(id=item, table_id=table_id, origin=folder, folder=kept_at))
        if not in_place:
            await self._move(folder, kept_at)

    async def sweep(self, table_id: UUID) -> None:
        """Moves what a table left in place to the trash folder, once no query can be reading it."""
        in_place = select(trash).where(trash.c.table_id == table_id, trash.c.folder == trash.c.origin)
        for item in await self._tx.rows(in_place.with_for_update()):
            root = self.roots.root_of(item.folder)
            if root and disk.exists(item.folder) and not await is_in_use(self._tx, item.folder):
                kept_at = f"{root}/{TRASH}/{item.id}"
                await self._tx.run(update(trash).where(trash.c.id == item.id).values(folder=kept_at))
                await self._move(item.folder, kept_at)

    async def undo(self) -> None:
        """Called once the transaction has failed. What cannot be done now, the hub's upkeep does."""
        await asyncio.to_thread(disk.remove_if_empty, reversed(self._created))
        if self._moves:
            try:
                await move_back(self._database, file_moves.c.id.in_(self._moves))
            except Unavailable as error:
                log.warning("Folders will be moved back later: %s", error)

    async def _move(self, source: str, target: str) -> None:
        note = uuid4()
        async with self._database.autocommit() as aside:
            await aside.execute(insert(file_moves).values(id=note, source=source, target=target))
        self._moves.append(note)
        if not await self._tx.value(
            delete(file_moves).where(file_moves.c.id == note).returning(file_moves.c.id)
        ):
            raise Conflict("Another hub's recovery interrupted this change. Nothing was changed; try again.")
        await asyncio.to_thread(disk.move, source, target)


async def move_back(database: Database, which: ColumnElement[bool]) -> None:
    notes = select(file_moves).where(which).order_by(file_moves.c.noted_at.desc())
    async with Session(database, THE_HUB).write() as tx:
        for note in await tx.rows(notes.with_for_update(skip_locked=True)):
            try:
                if disk.exists(note.target) and not await asyncio.to_thread(disk.has_content, note.source):
                    await asyncio.to_thread(disk.move, note.target, note.source)
                elif await asyncio.to_thread(disk.has_content, note.target):
                    log.warning("%s was not moved back: %s holds files.", note.target, note.source)
            except Unavailable as error:
                log.error("%s", error)
                continue
            await tx.run(delete(file_moves).where(file_moves.c.id == note.id))
