"""A stream's definition on a fabric: that of the commit deployed there, or else of the default branch."""

from dataclasses import replace
from uuid import UUID

from sqlalchemy import select

from hub.entities.session import Transaction
from hub.errors import Invalid
from hub.gitstore.repository import Repository
from hub.projects import vouching
from hub.projects.service import Projects
from hub.projects.tables import repositories
from hub.workflows.faults import Fault
from hub.workflows.streams.definition import StreamDefinition, read_stream, stream_folder


async def definition_on(
    projects: Projects, tx: Transaction, project_id: UUID, fabric_id: UUID | None, name: str
) -> StreamDefinition | None:
    """None if that commit has no such stream. The caller's grants are not looked at."""
    commit = (await vouching.deployed(tx, project_id, fabric_id)).commit

    def read(repository: Repository) -> StreamDefinition | None:
        files = repository.contents(repository.require(commit), [stream_folder(name)])
        return replace(read_stream(name, files), commit=commit) if files else None

    try:
        return await projects.use(project_id, read) if commit else None
    except Fault as fault:
        raise Invalid(f"The definition of {name} has a fault: {fault}") from None


async def is_overtaken(tx: Transaction, project_id: UUID, fabric_id: UUID, read: StreamDefinition) -> bool:
    """By a push or a deploy since it was read. None can follow until the transaction ends."""
    if read.commit is None:
        return False
    await tx.run(
        select(repositories.c.project_id).filter_by(project_id=project_id).with_for_update(read=True)
    )
    return (await vouching.deployed(tx, project_id, fabric_id)).commit != read.commit
