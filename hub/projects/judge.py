"""Whether refs may move: one set of rules for pushes and for the API."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

import pygit2
from sqlalchemy import select

from hub.access.tables import memberships
from hub.aspects import store as aspect_store
from hub.aspects.builtin.policy import Policy
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, entities
from hub.errors import Forbidden, HubError, Invalid, LimitExceeded
from hub.gitstore.repository import BRANCHES, Repository
from hub.gitstore.transfer import NO_OBJECT, RefUpdate
from hub.projects import checking

_MOST_FAULTS = 20
# Advice alone is not worth making a push wait for minutes.
_MOST_WORKFLOWS_CHECKED = 100
_MOST_BRANCHES_CHECKED = 10
# Git would show other content for a replaced commit than the hub has indexed. The rest are the hub's own.
_RESERVED = ("refs/replace/", "refs/weft/")


@dataclass
class Verdict:
    refusals: list[HubError] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        more = (
            [f"and {len(self.faults) - _MOST_FAULTS} more faults"] if len(self.faults) > _MOST_FAULTS else []
        )
        return [*(f"{error.code}: {error}" for error in self.refusals), *self.faults[:_MOST_FAULTS], *more]


async def judge(
    tx: Transaction,
    project: Entity,
    folder: Path,
    updates: Sequence[RefUpdate],
    *,
    quarantine: str = "",
    tell_faults: bool,
) -> Verdict:
    policy = await aspect_store.read(tx, project.id, Policy) or Policy()
    may_update = policy.default_branch_writers is None or await _is_among(tx, policy.default_branch_writers)

    def decide() -> Verdict:
        repository, verdict = Repository(folder), Verdict()
        if quarantine:
            repository.git.odb.add_disk_alternate(quarantine)
        for number, update in enumerate(updates):
            # In an empty repository, any branch may become the default one.
            is_default = update.ref == repository.default_ref or (
                repository.git.head_is_unborn and update.ref.startswith(BRANCHES)
            )
            if "\ufffd" in update.ref or update.ref.startswith(_RESERVED):
                verdict.refusals.append(
                    Invalid(f"A ref's name must be UTF-8, and not under {' or '.join(_RESERVED)}.")
                )
            elif is_default and not may_update:
                verdict.refusals.append(
                    Forbidden("The project's policy does not let you update its default branch. Use another.")
                )
            elif is_default and not _keeps_history(repository, update):
                name = update.ref.removeprefix(BRANCHES)
                message = (
                    "so it cannot be deleted or force-pushed. Pull, then push a new commit on top of it."
                )
                verdict.refusals.append(Forbidden(f"{name} is the default branch, {message}"))
            elif (is_binding := is_default and policy.refuse_faults) or (
                tell_faults and number < _MOST_BRANCHES_CHECKED
            ):
                faults = _faults(repository, update, None if is_binding else _MOST_WORKFLOWS_CHECKED)
                verdict.faults += faults
                if faults and is_binding:
                    verdict.refusals.append(
                        Invalid("The project's policy refuses build faults on its default branch.")
                    )
        return verdict

    return await asyncio.to_thread(decide)


async def _is_among(tx: Transaction, principals: list[str]) -> bool:
    teams = select(memberships.c.team_id).join(entities, entities.c.id == memberships.c.team_id)
    own = {
        tx.caller.user_id,
        *await tx.values(teams.where(memberships.c.user_id == tx.caller.user_id, IS_LIVE)),
    }
    return not own.isdisjoint(map(UUID, principals))


def _faults(repository: Repository, update: RefUpdate, most: int | None) -> list[str]:
    new = repository.resolve(update.new) if update.ref.startswith(BRANCHES) else None
    try:
        found = (
            checking.new_faults(
                repository, repository.resolve(update.old) or repository.resolve(None), new, most
            )
            if new
            else []
        )
    except LimitExceeded:
        return ["The workflows are too many or too large for the hub to check. Run `weft build`."]
    return [" ".join(str(fault).split())[:500] for fault in found]


def _keeps_history(repository: Repository, update: RefUpdate) -> bool:
    if update.new == NO_OBJECT:
        return False
    try:
        # Git itself refuses an update whose old value is no longer the ref's.
        return update.old == NO_OBJECT or repository.is_ancestor(update.old, update.new)
    except (KeyError, ValueError, pygit2.GitError):
        return False
