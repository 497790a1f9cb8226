"""Projects whose truth is on another Git host, which the hub follows."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog import outbound
from hub.db.metadata import AnyRow, among
from hub.entities import store
from hub.entities.session import Caller, Session, Transaction
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, entities
from hub.errors import Conflict, Forbidden, HubError, Invalid
from hub.gitstore.remotes import FETCHED, GitRemote
from hub.gitstore.repository import BRANCHES, TAGS, Repository
from hub.projects.service import Projects
from hub.projects.tables import upstreams


async def follow(
    projects: Projects, session: Session, name: str, url: str, secret: str | None, interval_seconds: int
) -> Entity:
    project = await projects.open(session, name, Privilege.ADMIN)
    if not url.startswith(("http://", "https://")) or interval_seconds < 1:
        raise Invalid("Give the remote's https:// URL, and at least 1 second between fetches.")
    values = {
        "url": url,
        "secret": secret,
        "user_id": session.caller.user_id,
        "interval_seconds": interval_seconds,
    }
    async with projects.moving_refs(session, project) as tx:
        statement = insert(upstreams).values(project_id=project.id, **values)
        await tx.run(statement.on_conflict_do_update(upstreams.primary_key, set_=values))
        await _mirror(projects, tx, project, is_first=True)
        tx.record("remote_followed", project.id, {"url": url, "secret": secret})
    return project


async def unfollow(projects: Projects, session: Session, name: str) -> Entity:
    project = await projects.open(session, name, Privilege.ADMIN)
    async with session.write() as tx:
        if not await tx.value(
            delete(upstreams).where(upstreams.c.project_id == project.id).returning(upstreams.c.url)
        ):
            raise Conflict(f"The {project} follows no remote.")
        tx.record("remote_unfollowed", project.id)
    return project


async def fetch_due(projects: Projects, session: Session) -> None:
    if not await session.database.fetch("SELECT FROM upstreams WHERE next_fetch_at <= now() LIMIT 1"):
        return
    take = (
        update(upstreams)
        .where(upstreams.c.next_fetch_at <= func.now(), upstreams.c.project_id == entities.c.id, IS_LIVE)
        .values(next_fetch_at=func.now() + upstreams.c.interval_seconds * timedelta(seconds=1))
        .returning(upstreams.c.project_id)
    )
    async with session.write() as tx:
        due = [await store.get(tx, project_id) for project_id in await tx.values(take)]
    for project in due:
        try:
            async with projects.moving_refs(session, project) as tx:
                await _mirror(projects, tx, project, is_first=False)
        except HubError as error:
            async with session.write() as tx:
                await tx.run(
                    update(upstreams)
                    .where(upstreams.c.project_id == project.id)
                    .values(last_error=str(error))
                )


async def of_projects(tx: Transaction, ids: Collection[UUID]) -> dict[UUID, AnyRow]:
    statement = (
        select(upstreams)
        .join(entities, entities.c.id == upstreams.c.project_id)
        .where(among(entities.c.id, ids))
    )
    return {
        row.project_id: row
        for row in await tx.rows(statement.where(gate.permits(tx.caller.user_id, Privilege.READ)))
    }


async def is_followed(tx: Transaction, project: Entity) -> bool:
    return bool(await tx.row(select(upstreams).where(upstreams.c.project_id == project.id)))


async def remote_of(projects: Projects, tx: Transaction, project: Entity) -> GitRemote | None:
    """The allow-list, and the right to the secret of whoever set this up, are checked at each use."""
    row = await tx.row(select(upstreams).where(upstreams.c.project_id == project.id))
    if row is None:
        return None
    await outbound.require_allowed(tx, row.url)
    user = await store.get(tx, row.user_id)
    if row.secret and user.deleted_at:
        raise Forbidden(f"The {user}, who set up this project's remote, is deleted. Follow it again.")
    as_that_user = Transaction(tx.connection, Caller(user.id, user.name), is_writing=True)
    return GitRemote(row.url, await projects.secrets.use(as_that_user, row.secret) if row.secret else None)


async def _mirror(projects: Projects, tx: Transaction, project: Entity, *, is_first: bool) -> None:
    remote = await remote_of(projects, tx, project)
    if remote is None:
        return
    default_ref = await remote.fetch(projects.folder(project.id))

    def adopt(repository: Repository) -> None:
        refs = repository.refs()
        theirs = {
            f"refs/{ref.removeprefix(FETCHED)}": target
            for ref, target in refs.items()
            if ref.startswith(FETCHED)
        }
        ours = {ref: target for ref, target in refs.items() if ref.startswith((BRANCHES, TAGS))}
        for ref, target in ours.items() if is_first else ():
            if target != theirs.get(ref) and not (
                ref in theirs and ref.startswith(BRANCHES) and repository.is_ancestor(target, theirs[ref])
            ):
                raise Conflict(
                    f"The remote lacks what {ref} holds here, which would be lost. Push it there first."
                )
        for ref in sorted(ours.keys() | theirs.keys(), key=lambda ref: ref in theirs):
            if ours.get(ref) != theirs.get(ref):
                repository.move_ref(ref, ours.get(ref), theirs.get(ref))
        if default_ref in theirs:
            repository.git.set_head(default_ref)

    await projects.use(project.id, adopt)
    await tx.run(
        update(upstreams)
        .where(upstreams.c.project_id == project.id)
        .values(last_fetch_at=func.now(), last_error=None)
    )
