"""The file work of one transaction, which is undone if the transaction does not commit.

A move is first noted in `file_moves` on another connection, and the transaction deletes the note. So a
note that is there and unlocked belongs to a transaction that failed or crashed, and is moved back.
"""

import logging
from asyncio import to_thread
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, delete, insert, select, update

from hub.aspects.builtin.storage import Storage
from hub.db.database import Database
from hub.entities.session import THE_HUB, Session, Transaction
from hub.entities.store import Entity
from hub.errors import Conflict, Invalid, Unavailable
from hub.files import folders, locations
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

    def require_managed(self, location: str) -> None:
        if not self.roots.allow(locations.resolve(location)):
            raise Invalid(
                f"A managed table cannot be at {location}, which is not a place inside this fabric's storage "
                f"roots. Put it and its database under {self.warehouse}, make it an external table by giving "
                "a LOCATION, or ask an admin to add a root with setStorage."
            )

    async def prepare(self, places: Sequence[str], *, create: bool, measure: bool) -> list[dict[str, str]]:
        """Makes the folders, and gives Hive's file statistics for each. Outside the roots it does neither."""

        def prepared(folder: str) -> dict[str, str]:
            if not self.roots.allow(folder):
                return {}
            if create and folders.create(folder):
                self._created.append(folder)
                return {}
            return _statistics(folders.data_sizes(folder)) if measure else {}

        return await to_thread(lambda: [prepared(folder) for folder in locations.resolve_all(places)])

    async def has_content(self, location: str) -> bool:
        folder = locations.resolve(location)
        return self.roots.allow(folder) and await to_thread(folders.has_content, folder)

    async def relocate(self, source: str, target: str) -> None:
        """Moves a table's or partition's files to their new place, which must be free."""
        self.require_managed(target)
        source = locations.resolve(source)
        await self._bring_back(source)
        if await self.has_content(target):
            raise Invalid(f"The folder {target} already holds files. Move them away, or use another name.")
        if await to_thread(folders.exists, source):
            await self._move(source, locations.resolve(target))

    async def discard(self, location: str, table_id: UUID, *, in_place: bool = False) -> None:
        """Puts a folder in the trash, unless it is outside the roots or something still points into it."""
        item, folder = uuid4(), locations.resolve(location)
        await self._bring_back(folder)
        if kept_at := await self._place_in_trash(item, folder, table_id):
            row = {
                "id": item,
                "table_id": table_id,
                "origin": folder,
                "folder": folder if in_place else kept_at,
            }
            await self._tx.run(insert(trash), row)
            if not in_place:
                await self._move(folder, kept_at)

    async def sweep(self, table_id: UUID) -> None:
        """Moves what a table left in place to the trash folder, where a move is cheap."""
        in_place = select(trash).where(trash.c.table_id == table_id, trash.c.folder == trash.c.origin)
        for item in await self._tx.rows(in_place.with_for_update()):
            if locations.is_on_object_store(item.folder):
                continue
            if kept_at := await self._place_in_trash(item.id, item.folder, table_id):
                await self._tx.run(update(trash).where(trash.c.id == item.id).values(folder=kept_at))
                await self._move(item.folder, kept_at)

    async def restore(self, dropped: Entity) -> None:
        """Takes out of the trash what went there when the table was dropped."""
        together = (trash.c.table_id == dropped.id) & (trash.c.since == dropped.deleted_at)
        for item in sorted(
            await self._tx.rows(delete(trash).where(together).returning(trash)), key=lambda i: i.origin
        ):
            if item.folder != item.origin:
                if await is_in_use(self._tx, item.origin, apart_from=dropped.id):
                    raise Conflict(
                        f"Another table now points into {item.origin}. Drop or move that one first."
                    )
                await self.relocate(item.folder, item.origin)

    async def is_gone(self, location: str) -> bool:
        """Only a store with real folders can tell an empty table from one whose files were taken."""
        folder = locations.resolve(location)
        return (
            self.roots.allow(folder)
            and not locations.is_on_object_store(folder)
            and not await to_thread(folders.exists, folder)
        )

    async def undo(self) -> None:
        """Called once the transaction has failed. What cannot be done now, the hub's upkeep does."""
        await to_thread(folders.remove_if_empty, reversed(self._created))
        if self._moves:
            try:
                await move_back(self._database, file_moves.c.id.in_(self._moves))
            except Unavailable as error:
                log.warning("Folders will be moved back later: %s", error)

    async def _bring_back(self, folder: str) -> None:
        """A client may try a failed change again before the hub's upkeep has undone its move."""
        await _undo_moves(self._tx, file_moves.c.source == folder)

    async def _place_in_trash(self, item: UUID, folder: str, table_id: UUID) -> str | None:
        root = self.roots.root_of(folder)
        if (
            root is None
            or await is_in_use(self._tx, folder, asked_by=table_id)
            or not await to_thread(folders.exists, folder)
        ):
            return None
        return f"{root}/{TRASH}/{item}"

    async def _move(self, source: str, target: str) -> None:
        note = uuid4()
        async with self._database.autocommit() as aside:
            await aside.execute(insert(file_moves).values(id=note, source=source, target=target))
        self._moves.append(note)
        if not await self._tx.value(
            delete(file_moves).where(file_moves.c.id == note).returning(file_moves.c.id)
        ):
            raise Conflict("Another hub's recovery interrupted this change. Nothing was changed; try again.")
        await to_thread(folders.move, source, target)


async def move_back(database: Database, which: ColumnElement[bool]) -> None:
    async with Session(database, THE_HUB).write() as tx:
        await _undo_moves(tx, which)


async def _undo_moves(tx: Transaction, which: ColumnElement[bool]) -> None:
    notes = select(file_moves).where(which).order_by(file_moves.c.noted_at.desc())
    for note in await tx.rows(notes.with_for_update(skip_locked=True)):
        try:
            await to_thread(_move_back, note.source, note.target)
        except Unavailable as error:
            log.error("%s", error)
            continue
        await tx.run(delete(file_moves).where(file_moves.c.id == note.id))


def _move_back(source: str, target: str) -> None:
    if not folders.exists(target):
        return
    # On an object store, a move may have stopped half way, with files at both ends.
    if locations.is_on_object_store(source) or not folders.has_content(source):
        folders.move(target, source)
    elif folders.has_content(target):
        log.warning("%s was not moved back: %s holds files.", target, source)


def _statistics(sizes: dict[str, int]) -> dict[str, str]:
    return {"numFiles": str(len(sizes)), "totalSize": str(sum(sizes.values()))}
