"""Whether a push may go in."""

from pathlib import Path

import pygit2

from hub.gitstore.repository import BRANCHES, Repository
from hub.gitstore.transfer import NO_OBJECT, Proposal, RefUpdate


def refusals(folder: Path, proposal: Proposal) -> list[str]:
    """The reasons to refuse it, for the pusher to read. This blocks."""
    repository = Repository(folder)
    if proposal.quarantine:
        repository.git.odb.add_disk_alternate(proposal.quarantine)
    found = []
    for update in proposal.updates:
        if "\ufffd" in update.ref:
            found.append("INVALID: A ref's name is not UTF-8. Rename it.")
        elif update.ref.startswith("refs/replace/"):
            # Git would then show other content for a commit than the hub has indexed.
            found.append("INVALID: The hub takes no replacement refs. Leave refs/replace/ out.")
        elif update.ref == repository.default_ref and not _keeps_history(repository, update):
            found.append(
                f"FORBIDDEN: {update.ref.removeprefix(BRANCHES)} is the default branch, so it cannot be "
                "deleted or force-pushed. Pull, then push a new commit on top of it."
            )
    return found


def _keeps_history(repository: Repository, update: RefUpdate) -> bool:
    if update.new == NO_OBJECT:
        return False
    try:
        # Git itself refuses an update whose old value is no longer the ref's.
        return update.old == NO_OBJECT or repository.is_ancestor(update.old, update.new)
    except (KeyError, ValueError, pygit2.GitError):
        return False
