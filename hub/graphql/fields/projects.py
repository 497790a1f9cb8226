"""Projects and their workflows."""

from typing import Any

import strawberry

from hub.catalog import entities as catalog
from hub.entities.kinds import Kind
from hub.errors import Invalid
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, Query, field, input_type
from hub.graphql.git_types import Commit, File
from hub.graphql.nodes import Project, Workflow
from hub.projects import writing
from hub.projects.writing import Destination


@input_type
class CreateProjectInput:
    """A new project."""

    name: str
    """Also the name of its repository."""


@input_type
class FileChange:
    """One file of a commit."""

    path: str
    """From the repository's root."""
    content: str | None = strawberry.UNSET
    """The whole new text. Null deletes the file."""


def changes_in(files: list[FileChange]) -> list[tuple[str, str | None]]:
    if any(file.content is strawberry.UNSET for file in files):
        raise Invalid("A file has no `content`. Give its text, or null to delete it.")
    return [(file.path, file.content) for file in files]


@input_type
class CommitFilesInput:
    """A commit to make."""

    project: str
    """The project's name."""
    message: str
    """The commit's message."""
    files: list[FileChange]
    """What changes."""
    branch: str | None = None
    """By default, the default branch; or where another Git host is followed, the branch weft/USER."""
    base: str | None = None
    """The commit that the caller read; null for the tip. Later changes to the same files are a CONFLICT.

    Forty zeros stand for a repository that was still empty.
    """


@field(Mutation)
async def create_project(info: Info, input: CreateProjectInput) -> Project:
    """Makes a project with an empty Git repository."""
    return Project.of(await info.context.services.projects.create(info.context.session, input.name))


@field(Mutation, returns=Commit)
async def commit_files(info: Info, input: CommitFilesInput) -> Any:
    """Makes one commit, as the caller. If it would change nothing, gives the tip."""
    files = changes_in(input.files)
    projects, session = info.context.services.projects, info.context.session
    return await writing.commit_files(
        projects, session, Destination(input.project, input.branch, input.base), input.message, files
    )


@field(Query)
async def workflow(info: Info, project: str, name: str) -> Workflow | None:
    """A workflow that is on the project's default branch, or that another branch adds."""
    async with info.context.session.read() as tx:
        return Workflow.maybe(await catalog.find_within(tx, Kind.WORKFLOW, name, Kind.PROJECT, project))


@field(Project)
def clone_url(root: Project, info: Info) -> str:
    """For git, which signs in with any user name and a token as the password."""
    return f"{info.context.base_url}git/{root.entity.name}.git"


@field(Project)
async def default_branch(root: Project, info: Info) -> str | None:
    """The first branch that was pushed, or else main."""
    return await info.context.services.projects.default_branch(info.context.session, root.entity)


@field(Project, returns=Commit | None)
async def commit(root: Project, info: Info, ref: str | None = None) -> Any:
    """The commit of a branch, tag or hash; by default, the tip of the default branch."""
    return await info.context.services.projects.commit(info.context.session, root.entity, ref)


@field(Project, returns=list[File] | None)
async def files(root: Project, info: Info, ref: str | None = None, path: str | None = None) -> Any:
    """The files at a branch, tag or commit: all, or those at or under a path."""
    projects, session = info.context.services.projects, info.context.session
    return await info.context.read_files(
        lambda: projects.files(session, root.entity, ref, path), lambda files: files or []
    )


@field(Workflow)
async def project(root: Workflow, info: Info) -> Project:
    """The project that holds it."""
    return await Project.referenced(info, root.entity.parent_id)
