"""What has changed in a repository since it was indexed. This blocks, so it runs in a thread."""

from collections.abc import Collection
from dataclasses import dataclass

import pygit2

from hub.aspects import registry
from hub.aspects.versioned import VersionedAspect
from hub.entities.kinds import Kind
from hub.gitstore.repository import BRANCHES, Repository, entry_id, subfolders
from hub.workflows.layout import WORKFLOWS

# The versioned aspects that changed, each with its new document or None if its files are gone.
AspectChanges = dict[str, VersionedAspect | None]


@dataclass(frozen=True)
class Survey:
    refs: dict[str, str]
    tip: str | None
    # Workflows that a branch has added and the default branch does not have.
    drafts: list[str]
    project: AspectChanges
    workflows: dict[str, AspectChanges]
    removed: list[str]


def survey(
    repository: Repository, project_name: str, indexed: str | None, old_drafts: Collection[str]
) -> Survey:
    refs, tip = repository.refs(), repository.resolve(None)
    seen = repository.resolve(indexed) if indexed else None
    old_tree, tree = (commit.tree if commit else None for commit in (seen, tip))
    before, now = subfolders(old_tree, WORKFLOWS), subfolders(tree, WORKFLOWS)
    drafts = _drafts(repository, refs, tip) - now.keys()

    def changes(kind: Kind, name: str) -> AspectChanges:
        found: AspectChanges = {}
        for aspect in registry.versioned_on(kind):
            paths = aspect.paths_of(name)
            ids = [entry_id(tree, path) for path in paths]
            if ids != [entry_id(old_tree, path) for path in paths]:
                found[aspect.aspect_name] = (
                    aspect(paths=paths, commit=str(tip.id)) if tip and any(ids) else None
                )
        return found

    touched = {name for name, _ in before.items() ^ now.items()} | drafts.symmetric_difference(old_drafts)
    names = sorted(filter(Kind.WORKFLOW.rule.naming.allows, touched))
    return Survey(
        refs=refs,
        tip=str(tip.id) if tip else None,
        drafts=sorted(drafts),
        project=changes(Kind.PROJECT, project_name),
        workflows={name: changes(Kind.WORKFLOW, name) for name in names if name in now or name in drafts},
        removed=[name for name in names if name not in now and name not in drafts],
    )


def _drafts(repository: Repository, refs: dict[str, str], tip: pygit2.Commit | None) -> set[str]:
    """A stale branch that merely still has a deleted workflow does not keep it alive."""
    drafts: set[str] = set()
    for target in {target for ref, target in refs.items() if ref.startswith(BRANCHES)}:
        branch = repository.resolve(target)
        if branch is None or tip is None or branch.id == tip.id:
            continue
        fork = repository.git.merge_base(branch.id, tip.id)
        fork_tree = repository.git[fork].peel(pygit2.Tree) if fork else None
        if entry_id(branch.tree, WORKFLOWS) != entry_id(fork_tree, WORKFLOWS):
            drafts |= subfolders(branch.tree, WORKFLOWS).keys() - subfolders(fork_tree, WORKFLOWS).keys()
    return drafts
