"""Copies one snapshot of the database, and each repository as that snapshot saw it."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import UUID

from hub.db import migrate
from hub.db.database import Database
from hub.db.text import load_json
from hub.entities.session import THE_HUB, Session, Transaction
from hub.errors import Conflict
from hub.gitstore import copying
from hub.gitstore.repository import BRANCHES, Repository
from hub.operations.backup import archive, rows
from hub.operations.reaching import long_transaction
from hub.settings import Settings

_MOMENT = "SELECT position, now(), current_setting('server_version_num')::int / 10000 FROM fact_head"


async def save(database: Database, settings: Settings, path: Path) -> dict[str, Any]:
    async with Session(database, THE_HUB).read() as tx:
        revision, tables = await migrate.stored_revision(tx.connection), await rows.tables(tx)
    # This holds up no write, but it does a migration, which could empty a table under the snapshot.
    lock = f"LOCK TABLE alembic_version, {rows.as_list(tables)} IN ACCESS SHARE MODE"
    with archive.writing(path) as file:
        async with long_transaction(database, lock) as tx:
            if await migrate.stored_revision(tx.connection) != revision:
                raise Conflict("A newer Weft migrated the database just now. Try again.")
            ((position, taken_at, postgres),) = await tx.fetch(_MOMENT)
            manifest = archive.Manifest(
                format=archive.FORMAT,
                revision=revision,
                postgres=postgres,
                taken_at=taken_at,
                position=position,
                home=str(settings.home),
                tables=tables,
                sequences=await rows.sequences(tx),
            )
            for table, columns in tables.items():
                with file.member(archive.rows_of(table)) as write:
                    await rows.save(tx, table, columns, write)
            indexed = await indexed_refs(tx)
        # Git has every object before the index names it, and never drops one. So this needs no lock.
        for project_id, (refs, tip) in indexed.items():
            folder = settings.repository_folder(project_id)
            manifest.heads[project_id] = _head(Repository(folder).default_ref, refs, tip)
            with tempfile.TemporaryFile(dir=path.parent) as pack:
                copying.write_pack(folder, refs.values(), pack)
                pack.seek(0)
                with file.member(archive.pack_of(project_id)) as write:
                    while chunk := pack.read(archive.CHUNK):
                        write(chunk)
        digest = file.finish(manifest)
    return summary(manifest, digest)


async def indexed_refs(tx: Transaction) -> dict[UUID, tuple[dict[str, str], str | None]]:
    """Of each project: its refs, less symbolic ones, and its default branch's commit."""
    found = await tx.fetch("SELECT project_id, refs::text, indexed_commit FROM repositories ORDER BY 1")
    return {
        project_id: (
            {ref: to for ref, to in load_json(refs).items() if re.fullmatch("[0-9a-f]{40}", to)},
            tip,
        )
        for project_id, refs, tip in found
    }


def summary(manifest: archive.Manifest, digest: str) -> dict[str, Any]:
    return {
        "takenAt": manifest.taken_at.isoformat(),
        "position": manifest.position,
        "revision": manifest.revision,
        "projects": len(manifest.heads),
        "digest": digest,
    }


def _head(now: str, refs: Mapping[str, str], tip: str | None) -> str:
    """The default branch may have changed since the snapshot."""
    branches = (ref for ref in (now, *refs) if ref.startswith(BRANCHES) and refs.get(ref) == tip)
    return next(branches, now)
