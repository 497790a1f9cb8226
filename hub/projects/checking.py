"""The build's checks on a commit. They read files and run none. All of it blocks."""

import pygit2

from hub.errors import LimitExceeded
from hub.gitstore.repository import Repository, changed_subfolders, entry_id, subfolders
from hub.workflows.faults import Fault
from hub.workflows.layout import SCHEMAS, WORKFLOWS, folder_of
from hub.workflows.project import Project, check, read_project


def project_at(repository: Repository, commit: pygit2.Commit, only: set[str] | None = None) -> Project:
    """With `only`, the other workflows are read just far enough to know what they write."""
    names = subfolders(commit.tree, WORKFLOWS)
    paths = [f"{folder_of(name)}/workflow.toml" for name in names]
    paths += [
        f"{folder_of(name)}/{part}"
        for name in names
        if only is None or name in only
        for part in ("steps", "config")
    ]
    return read_project(repository.contents(commit, [SCHEMAS, *paths]))


def new_faults(
    repository: Repository, old: pygit2.Commit | None, new: pygit2.Commit, most: int | None
) -> list[Fault]:
    """Those of the workflows that changed, so that one broken workflow does not hold up the others."""
    old_tree = old.tree if old else None
    has_new_schemas = entry_id(old_tree, SCHEMAS) != entry_id(new.tree, SCHEMAS)
    changed = (
        set(subfolders(new.tree, WORKFLOWS))
        if has_new_schemas
        else changed_subfolders(old_tree, new.tree, WORKFLOWS)
    )
    if not changed and not has_new_schemas:
        return []
    if most is not None and len(changed) > most:
        raise LimitExceeded(f"This changes more than {most} workflows")
    project = project_at(repository, new, changed)
    # Of two that write one dataset, the later gets the fault.
    project.workflows = dict(sorted(project.workflows.items(), key=lambda item: item[0] in changed))
    touched = tuple(f"{folder_of(name)}/" for name in changed) + ((f"{SCHEMAS}/",) if has_new_schemas else ())
    return [fault for fault in check(project).faults if fault.path.startswith(touched)]
