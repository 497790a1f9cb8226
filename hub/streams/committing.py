"""Commits the files that a command on a stream changes, and takes them back if the command then fails."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select

from hub.entities.session import Session
from hub.entities.store import Entity
from hub.errors import Conflict, HubError
from hub.gitstore.repository import Repository
from hub.gitstore.transfer import NO_OBJECT
from hub.projects import upstream, vouching, writing
from hub.projects.service import Projects
from hub.projects.tables import deployments
from hub.workflows.streams import layer_jobs
from hub.workflows.streams.definition import stream_folder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkout:
    """A stream's folder and its jobs' files, as they are in force on a fabric."""

    projects: Projects
    session: Session
    project: Entity
    commit: str | None
    files: dict[str, bytes]
    # Why a commit would not come into force there, and what to do instead.
    obstacle: str | None

    @classmethod
    async def of(
        cls, projects: Projects, session: Session, project: Entity, fabric_id: UUID | None, stream: str
    ) -> "Checkout":
        async with session.read() as tx:
            commit = (await vouching.deployed(tx, project.id, fabric_id)).commit
            obstacle = None
            if await tx.row(
                select(deployments).filter_by(project_id=project.id, fabric_id=fabric_id).limit(1)
            ):
                obstacle = (
                    "is pinned on this fabric. Make the change on another fabric or in Git, and deploy it"
                )
            elif await upstream.is_followed(tx, project):
                obstacle = "follows another Git host. Make the change there"

        def read(repository: Repository) -> dict[str, bytes]:
            paths = [stream_folder(stream), *layer_jobs.job_files(stream)]
            return repository.contents(repository.require(commit), paths) if commit else {}

        return cls(projects, session, project, commit, await projects.use(project.id, read), obstacle)

    def text(self, path: str) -> str | None:
        return self.files[path].decode(errors="replace") if path in self.files else None

    async def save(self, message: str, files: Mapping[str, str | None]) -> str | None:
        """The commit's id, unless nothing differs. None deletes a file."""
        if not (changed := [(path, text) for path, text in files.items() if text != self.text(path)]):
            return None
        if self.obstacle:
            raise Conflict(f"This would change {changed[0][0]}, but the {self.project} {self.obstacle}.")
        return await self._commit(self.commit or NO_OBJECT, message, changed)

    @asynccontextmanager
    async def saving(self, message: str, files: Mapping[str, str | None]) -> AsyncIterator[None]:
        made = await self.save(message, files)
        try:
            yield
        except HubError:
            try:
                if made:
                    await self._commit(
                        made, f"Revert: {message}", [(path, self.text(path)) for path in files]
                    )
            except HubError as error:
                log.warning("The commit %s of %s stays. %s", made, self.project, error)
            raise

    async def _commit(self, base: str, message: str, files: list[tuple[str, str | None]]) -> str:
        to = writing.Destination(self.project.name, base=base)
        return (await writing.commit_files(self.projects, self.session, to, message, files)).id
