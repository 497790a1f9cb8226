"""A job's instructions at a commit. They are kept by the digest of the files that they were made from."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import date, datetime
from importlib.metadata import version
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert

from hub.db.metadata import among
from hub.entities import store
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import Invalid
from hub.gitstore.repository import Repository, entry_id
from hub.jobs.tables import compiled_jobs, lanes
from hub.projects import job_files, vouching
from hub.projects.service import Projects
from hub.workflows.faults import Fault
from hub.workflows.job_plans import CompiledJob
from hub.workflows.layout import job_file

_VERSION = version("weft-hub")
_MOST_REMEMBERED = 64
# By digest, so none can be out of date.
_LOADED: dict[str, CompiledJob] = {}


class Compiled(NamedTuple):
    digest: str
    job: CompiledJob


async def load(tx: Transaction, digest: str) -> CompiledJob:
    if (job := _LOADED.get(digest)) is None:
        job = CompiledJob(**await tx.value(select(compiled_jobs.c.job).filter_by(digest=digest)))
        if len(_LOADED) >= _MOST_REMEMBERED:
            _LOADED.clear()
        _LOADED[digest] = job
    return job


async def at_commit(
    projects: Projects, tx: Transaction, job: Entity, fabric: Entity, commit: str | None
) -> Compiled:
    """It raises Invalid for a job that is not there or has a fault."""
    last_digest = await tx.value(select(lanes.c.digest).filter_by(job_id=job.id, fabric_id=fabric.id))
    last = await load(tx, last_digest) if last_digest else None

    def compile_if_changed(repository: Repository) -> Compiled:
        found = repository.resolve(commit) if commit else None
        if found is None or entry_id(found.tree, job_file(job.name)) is None:
            raise Invalid(f"The commit on {fabric} has no {job_file(job.name)}. Deploy one that has.")

        def digest_of(paths: Collection[str]) -> str:
            files = [(path, str(entry_id(found.tree, path))) for path in paths]
            return hashlib.sha256(repr([_VERSION, job.id, job.name, fabric.name, files]).encode()).hexdigest()

        if last and digest_of(last.paths) == last_digest:
            return Compiled(last_digest, last)
        try:
            compiled = job_files.compiler_at(repository, found, fabric.name).job(job.name)
        except Fault as fault:
            raise Invalid(f"The job has a fault at {str(found.id)[:12]}. {fault}") from None
        return Compiled(digest_of(compiled.paths), compiled)

    compiled = await projects.use(job.path[1], compile_if_changed)
    if compiled.digest != last_digest:
        keep = insert(compiled_jobs).values(digest=compiled.digest, job=compiled.job.model_dump(mode="json"))
        await tx.run(keep.on_conflict_do_update(compiled_jobs.primary_key, set_={"wanted_at": func.now()}))
    return compiled


async def check_parameters(
    projects: Projects, tx: Transaction, job: Entity, fabric_id: UUID, parameters: Mapping[str, str]
) -> None:
    """Against what is deployed there now."""
    commit = (await vouching.deployed(tx, job.path[1], fabric_id)).commit
    compiled = await at_commit(projects, tx, job, await store.get(tx, fabric_id), commit)
    compiled.job.bound(parameters, date.min)


async def times(tx: Transaction, digests: Collection[str]) -> dict[str, datetime]:
    statement = select(compiled_jobs.c.digest, compiled_jobs.c.compiled_at)
    return {row[0]: row[1] for row in await tx.rows(statement.where(among(compiled_jobs.c.digest, digests)))}
