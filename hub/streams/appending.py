"""Appending a batch: take it in, check it, claim its ids, write hidden files, commit, and move them."""

import asyncio
from collections.abc import AsyncIterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from sqlalchemy import delete, insert, update

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.database import Database
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Session, Transaction
from hub.errors import Conflict, LimitExceeded, NotFound, Unavailable, quoted
from hub.files import locations
from hub.metastore.context import Metastore
from hub.projects.service import Projects
from hub.streams import claiming, layout, masters, placing, scratch
from hub.streams.establishing import establish
from hub.streams.in_force import definition_on
from hub.streams.intake.protocol import body_file
from hub.streams.master_tables import batches, uploads
from hub.streams.master_tables import masters as master_rows
from hub.streams.masters import Master
from hub.streams.workers import Worker, Workers

LARGEST_BODY = 32 * 2**30
_LARGEST_SMALL = 2**20


@dataclass(frozen=True)
class Appended:
    new: int
    repeats: int
    # None where nothing was new.
    batch: int | None


class Appender:
    def __init__(self, projects: Projects, scratch_folder: Path, reserved: list[Path]) -> None:
        self._projects, self._scratch_folder, self._reserved = projects, scratch_folder, reserved
        # Apart, so that small batches never wait for large ones. Each takes one of the hub's connections.
        self._for_small, self._for_large = Workers(3), Workers(2)

    async def append(self, session: Session, fabric: str, name: str, body: AsyncIterable[bytes]) -> Appended:
        await self._in_force(session, fabric, name)  # So that a refusal comes before a long upload.
        async with scratch.folder_in(self._scratch_folder) as folder:
            size = await _receive(body, body_file(folder))
            async with (self._for_small if size <= _LARGEST_SMALL else self._for_large).one() as worker:
                ms, master = await self._in_force(session, fabric, name)
                prepared = await worker.ask(
                    "prepare",
                    scratch=str(folder),
                    all_fields=master.all_fields,
                    id_field=master.id_field,
                    time_field=master.time_field,
                    salt=master.id.hex,
                )
                new, number = await _commit(ms, master, worker, folder, prepared)
                # With nothing new too: the first sending may have been cut off just after its commit.
                await placing.place(session, master.id)
        return Appended(new, prepared["count"] - new, number)

    async def recover(self, database: Database) -> None:
        await placing.recover(database)
        await asyncio.to_thread(scratch.sweep, self._scratch_folder)

    async def _in_force(self, session: Session, fabric: str, name: str) -> tuple[Metastore, Master]:
        async with session.read() as tx:
            master = await _writable(tx, fabric, name.lower())
            ms = Metastore(session, master.fabric_id, self._reserved)
            stream = await store.get(tx, master.stream_id)
            assert stream.parent_id
            definition = not stream.deleted_at and await definition_on(
                self._projects, tx, stream.parent_id, ms.fabric_id, master.name
            )
        if not definition:
            raise Conflict(
                f"The stream {master.name} is deleted, or not in the commit that this fabric runs. Its facts "
                "are kept. Bring its definition back to append more."
            )
        return ms, await establish(ms, stream.id, definition)


async def _writable(tx: Transaction, fabric_name: str, name: str) -> Master:
    fabric = await store.find(tx, Kind.FABRIC, fabric_name)
    master = fabric and await masters.find(tx, fabric.id, name)
    if not master or not await gate.allowed(tx, Privilege.READ, master.id, master.fabric_id):
        raise NotFound(
            f"There is no stream {quoted(name)} that you may see on the fabric {quoted(fabric_name)}. Check "
            "the names and your grants, or make it there with `weft stream create`."
        )
    await _require_write(tx, master)
    return master


async def _require_write(tx: Transaction, master: Master) -> None:
    if not await gate.allowed(tx, Privilege.WRITE, master.id, master.fabric_id):
        raise gate.refusal(tx, Privilege.WRITE, f"the dataset {master.name} on this fabric")


async def _receive(body: AsyncIterable[bytes], target: Path) -> int:
    """It holds no lock, connection or worker, so the sender may be as slow as it likes."""
    try:
        with target.open("wb") as file:
            async for chunk in body:
                if file.tell() + len(chunk) > LARGEST_BODY:
                    raise LimitExceeded(f"A batch has at most {LARGEST_BODY >> 30} GiB. Send it in parts.")
                await asyncio.to_thread(file.write, chunk)
            return file.tell()
    except OSError as error:
        raise Unavailable(
            f"The hub cannot keep a batch in its home: {error.strerror}. Tell the hub's operator."
        ) from None


async def _commit(
    ms: Metastore, master: Master, worker: Worker, folder: Path, prepared: dict[str, Any]
) -> tuple[int, int | None]:
    """Gives the number of new facts, and the batch's own."""
    async with ms.change() as (tx, files):
        await _require_write(tx, master)
        files.require_managed(master.location)
        if not (new := await claiming.claim(tx, folder, prepared["pieces"])):
            return 0, None
        upload = uuid4()
        hidden = layout.hidden_folder(locations.resolve(master.location), upload)
        # Noted on the side, and unnoted by the commit. So recovery deletes the files of any other outcome.
        async with ms.session.database.autocommit() as aside:
            await aside.execute(insert(uploads).values(id=upload, folder=hidden))
        if not await tx.value(delete(uploads).filter_by(id=upload).returning(uploads.c.id)):
            raise Conflict("Another hub's recovery interrupted this append. Nothing was appended; try again.")
        hours = await worker.ask(
            "write", scratch=str(folder), all_fields=master.all_fields, hidden=hidden, **prepared
        )
        numbering = update(master_rows).filter_by(id=master.id).values(committed=master_rows.c.committed + 1)
        number = await tx.value(numbering.returning(master_rows.c.committed))
        row = {"master_id": master.id, "number": number, "upload": upload, "hours": hours, "facts": new}
        await tx.run(insert(batches), row)
    return new, number
