"""Taking an aspect back to an earlier version, as a new version. One in Git goes back by a commit."""

from typing import Any

from hub.aspects import registry
from hub.aspects import store as aspect_store
from hub.aspects.versioned import VersionedAspect
from hub.catalog import aspects, history
from hub.catalog import entities as catalog
from hub.entities.session import Session
from hub.entities.store import Entity
from hub.projects import writing
from hub.projects.service import Projects


async def revert(
    projects: Projects,
    session: Session,
    reference: str,
    name: str,
    version: int,
    expected_version: int | None,
) -> tuple[Entity, int]:
    async with session.read() as tx:
        entity = await catalog.require(tx, reference)
        document: Any = (await history.require_version(tx, entity, name, version)).data
    aspect = registry.built_in().get(name)
    if aspect and issubclass(aspect, VersionedAspect):
        await writing.restore(
            projects, session, entity, aspect, document and document["commit"], expected_version
        )
        async with session.read() as tx:
            return entity, (await aspect_store.current(tx, entity.id, name))[0]
    if document is None:
        return await aspects.remove(session, reference, name, expected_version)
    return await aspects.put(session, reference, name, document, expected_version)
