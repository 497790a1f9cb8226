"""Branches, tags, logs, diffs, blame and merges; and following another Git host."""

from datetime import datetime
from typing import Any

from hub.gitstore import history
from hub.gitstore.repository import BRANCHES, TAGS
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, field, output
from hub.graphql.git_types import Commit, FileDiff
from hub.graphql.nodes import Project
from hub.graphql.paging import USUAL_PAGE, check_size
from hub.projects import upstream, writing
from hub.projects.writing import Destination


@output
class Ref:
    """A branch or tag."""

    name: str
    """Without refs/heads/ or refs/tags/."""
    commit: Commit
    """What it points at."""


@output
class Merge:
    """What came of a merge."""

    commit: Commit | None
    """The branch's new tip. Null if there were conflicts, and then nothing has changed."""
    conflicts: list[str]
    """The paths of the files that both sides changed in ways that do not merge."""


@output
class Upstream:
    """The Git host that holds a project's truth."""

    url: str
    """Its repository."""
    last_fetch_at: datetime | None
    """When the hub last had all of it."""
    last_error: str | None
    """Why the last fetch failed."""


@field(Project, returns=list[Ref] | None)
async def branches(root: Project, info: Info) -> Any:
    """By name."""
    return await info.context.read_git(
        root.entity, lambda repository: history.refs_under(repository, BRANCHES)
    )


@field(Project, returns=list[Ref] | None)
async def git_tags(root: Project, info: Info) -> Any:
    """Git's tags, by name."""
    return await info.context.read_git(root.entity, lambda repository: history.refs_under(repository, TAGS))


@field(Project, returns=list[Commit] | None)
async def log(root: Project, info: Info, ref: str | None = None, first: int = USUAL_PAGE) -> Any:
    """The commits that lead to a ref, newest first. To read on, give the last one's parent as the ref."""
    check_size(first)
    return await info.context.read_git(
        root.entity, lambda r: history.log(r, start, [], first) if (start := r.resolve(ref)) else None
    )


@field(Project, returns=list[FileDiff] | None)
async def diff(root: Project, info: Info, since: str, ref: str | None = None) -> Any:
    """The files that differ between two refs."""
    return await info.context.read_git(
        root.entity, lambda r: history.diff(r, r.require(since), r.require(ref), [""])
    )


@field(Project, "upstream", returns=Upstream | None)
async def followed(root: Project, info: Info) -> Any:
    """Null unless it follows another Git host."""
    return await info.context.load(upstream.of_projects, root.entity.id)


@field(Mutation, returns=Commit)
async def create_branch(info: Info, project: str, name: str, ref: str | None = None) -> Any:
    """Makes a branch at a ref; by default, at the tip of the default branch."""
    return await writing.create_ref(
        info.context.services.projects, info.context.session, project, BRANCHES + name, ref
    )


@field(Mutation, returns=Commit)
async def create_tag(info: Info, project: str, name: str, ref: str | None = None) -> Any:
    """Makes a Git tag at a ref; by default, at the tip of the default branch."""
    return await writing.create_ref(
        info.context.services.projects, info.context.session, project, TAGS + name, ref
    )


@field(Mutation, returns=Commit)
async def delete_branch(info: Info, project: str, name: str) -> Any:
    """Deletes a branch, and gives the commit that it was at."""
    return await writing.delete_branch(info.context.services.projects, info.context.session, project, name)


@field(Mutation, returns=Merge)
async def merge_branch(
    info: Info, project: str, source: str, into: str | None = None, message: str | None = None
) -> Any:
    """Merges a ref into a branch, by default the default one. It fast-forwards where it can."""
    return await writing.merge(
        info.context.services.projects, info.context.session, Destination(project, into), source, message
    )


@field(Mutation)
async def follow_remote(
    info: Info, project: str, url: str, secret: str | None = None, interval_seconds: int = 60
) -> Project:
    """Makes another Git host the project's truth. `secret` names one with a token, or USER:TOKEN."""
    return Project.of(
        await upstream.follow(
            info.context.services.projects, info.context.session, project, url, secret, interval_seconds
        )
    )


@field(Mutation)
async def unfollow_remote(info: Info, project: str) -> Project:
    """Makes the hub the project's truth again."""
    return Project.of(await upstream.unfollow(info.context.services.projects, info.context.session, project))
