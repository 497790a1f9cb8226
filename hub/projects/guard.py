"""Git is the truth for workflows, jobs, notebooks and streams, so they are changed there."""

from hub.catalog.lifecycle import Action
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import Invalid
from hub.workflows.layout import folder_of, job_file, notebook_file
from hub.workflows.streams.definition import stream_folder


async def guard(_: Transaction, entity: Entity, action: Action) -> None:
    if entity.kind is Kind.WORKFLOW:
        raise Invalid(
            f"A workflow follows its folder. To {action} it, commit that change to {folder_of(entity.name)}."
        )
    if entity.kind is Kind.JOB:
        raise Invalid(
            f"A job follows its file. To {action} it, commit that change to {job_file(entity.name)}."
        )
    if entity.kind is Kind.NOTEBOOK:
        path = notebook_file(entity.name)
        raise Invalid(f"A notebook follows its file. To {action} it, commit that change to {path}.")
    if entity.kind is Kind.STREAM:
        raise Invalid(f"A stream follows {stream_folder(entity.name)}. Use `weft stream drop` or `create`.")
