"""Each repository is sound, has the refs that were indexed, and holds the commits that Postgres names."""

import asyncio
from pathlib import Path

import pygit2
from sqlalchemy import select

from hub.aspects import registry
from hub.aspects.versioned import VersionedAspect
from hub.db.database import Database
from hub.db.metadata import AnyRow
from hub.entities.session import THE_HUB, Session, Transaction
from hub.entities.store import Entity
from hub.errors import Unavailable
from hub.gitstore import copying
from hub.gitstore.repository import Repository
from hub.operations.checking.findings import Findings, Problem
from hub.projects.tables import deployments, repositories

_FROM_A_COPY = "Copy a good clone's objects into the repository's objects/ folder, or restore a backup."
_MISSING = Problem(
    "git.repositories",
    "Repositories cannot be opened.",
    "Set WEFT_HOME to the home that belongs to this database, or restore a backup.",
)
_DAMAGED = Problem("git.objects", "Repositories fail `git fsck`.", f"Remove corrupt files. {_FROM_A_COPY}")
_COMMITS = Problem("git.commits", "Commits that the hub relies on are missing.", _FROM_A_COPY)
_PINS = Problem(
    "git.pins",
    "No ref keeps these deployed commits.",
    "In the repository, run `git update-ref refs/weft/deployed/COMMIT COMMIT`.",
)
_REFS = Problem(
    "git.refs",
    "Git has other refs than were indexed, as after a crash in a push.",
    "Start or restart the hub, which indexes what Git has. If Git is wrong, push the right commit.",
)

_VERSIONED = [name for name, aspect in registry.built_in().items() if issubclass(aspect, VersionedAspect)]
_CACHED = """
    SELECT DISTINCT document ->> 'commit' FROM aspects
    WHERE name = ANY($2) AND document IS NOT NULL AND entity_id = ANY(
        $1::uuid || ARRAY(SELECT id FROM entities WHERE parent_id = $1 AND deleted_at IS NULL)
    )
"""


async def check(
    database: Database, tx: Transaction, findings: Findings, project: Entity, state: AnyRow, folder: Path
) -> bool:
    """Whether the repository can be read."""
    where = f"project:{project.name} ({folder.name})"
    try:
        repository = await asyncio.to_thread(Repository, folder)
    except Unavailable:
        findings.add(_MISSING, [where])
        return False
    pinned = {
        row[0] for row in await tx.fetch("SELECT commit FROM deployments WHERE project_id = $1", project.id)
    }
    cached = {row[0] for row in await tx.fetch(_CACHED, project.id, _VERSIONED)}
    named = set(filter(None, {state.indexed_commit, *pinned, *cached}))
    missing = await asyncio.to_thread(lambda: {one for one in named if one not in repository.git.odb})
    if fault := await asyncio.to_thread(copying.fault_in, folder, {*named, *state.refs.values()} - missing):
        findings.add(_DAMAGED, [f"{where}: {fault}"])
        return False
    findings.add(_COMMITS, (f"{commit} of {where}" for commit in sorted(missing)))

    # Git is not in the snapshot. Under the writers' lock, it and the index of that moment must agree.
    if await asyncio.to_thread(_differences, folder, state, pinned) != ([], []):
        async with Session(database, THE_HUB).write() as now:
            own = select(repositories).filter_by(project_id=project.id)
            (state,) = await now.rows(own.with_for_update(read=True))
            pinned &= set(await now.values(select(deployments.c.commit).filter_by(project_id=project.id)))
            refs, unkept = await asyncio.to_thread(_differences, folder, state, pinned)
        if project.deleted_at is None:  # Or else nothing indexes it.
            findings.add(_REFS, (f"{ref} of {where}" for ref in refs))
        findings.add(_PINS, (f"{commit} of {where}" for commit in unkept))
    return not missing


def _differences(folder: Path, state: AnyRow, pinned: set[str]) -> tuple[list[str], list[str]]:
    """The refs that are not as they were indexed, and the pins that have none."""
    repository = Repository(folder)
    try:
        refs, tip = repository.refs(), repository.resolve(None)
    except pygit2.GitError:
        return ["the refs"], []
    # The hub's own refs are also moved by fetches, which hold no lock.
    moved = {ref for ref, _ in refs.items() ^ state.refs.items() if not ref.startswith("refs/weft/")}
    if not moved and (str(tip.id) if tip else None) != state.indexed_commit:
        moved.add("HEAD")
    return sorted(moved), sorted(one for one in pinned if f"refs/weft/deployed/{one}" not in refs)
