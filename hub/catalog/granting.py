"""Grants and team memberships, as callers manage them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate, grants
from hub.access.admin import ADMIN_ID
from hub.access.gate import Privilege
from hub.access.tables import grants as grant_rows
from hub.access.tables import memberships
from hub.catalog import entities as catalog
from hub.catalog import references
from hub.db.metadata import AnySelect, among
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID, Entity
from hub.entities.tables import entities
from hub.errors import Invalid, NotFound, quoted

_principals = entities.alias("principals")


@dataclass(frozen=True)
class Grant:
    principal_id: UUID
    privilege: Privilege
    entity_id: UUID
    fabric_id: UUID | None
    is_administered: bool = True

    @property
    def is_permanent(self) -> bool:
        return self == Grant(ADMIN_ID, Privilege.ADMIN, HUB_ID, None, self.is_administered)


async def grant(
    tx: Transaction, principal: str, privilege: Privilege, entity: str, fabric: str | None
) -> Grant:
    wanted = await _open(tx, principal, privilege, entity, fabric, is_new=True)
    await grants.give(tx, wanted.principal_id, privilege, wanted.entity_id, wanted.fabric_id)
    return wanted


async def revoke(
    tx: Transaction, principal: str, privilege: Privilege, entity: str, fabric: str | None
) -> Grant:
    wanted = await _open(tx, principal, privilege, entity, fabric, is_new=False)
    if wanted.is_permanent:
        raise Invalid("The user admin keeps `admin` on the hub, so that the hub always has one.")
    if not await grants.take(tx, wanted.principal_id, privilege, wanted.entity_id, wanted.fabric_id):
        # Silence would let the caller believe that access had ended.
        raise NotFound(
            "There is no such grant. It may be a team's, on another fabric, or higher up: list them."
        )
    return wanted


async def listed(tx: Transaction, ids: Collection[UUID], by: str) -> dict[UUID, list[Grant]]:
    """By `entity_id` or `principal_id`: the caller's own grants, and those on what they administer."""
    user = tx.caller.user_id
    # Under another name, since the gate's own conditions read the same table.
    shown = grant_rows.alias("shown")
    is_administered = gate.permits(user, Privilege.ADMIN, fabric=shown.c.fabric_id)
    statement = (
        select(shown, is_administered.label("is_administered"))
        .join(entities, entities.c.id == shown.c.entity_id)
        .join(_principals, _principals.c.id == shown.c.principal_id)
        .where(among(shown.c[by], ids), _principals.c.deleted_at.is_(None))
        .where(gate.held_by(user, shown) | is_administered)
        .order_by(_principals.c.key, entities.c.key, shown.c.privilege)
    )
    found = defaultdict(list)
    for row in await tx.rows(statement):
        found[getattr(row, by)].append(
            Grant(
                row.principal_id, Privilege(row.privilege), row.entity_id, row.fabric_id, row.is_administered
            )
        )
    return found


async def privileges(tx: Transaction, ids: Collection[UUID]) -> dict[UUID, list[Privilege]]:
    held = [gate.permits(tx.caller.user_id, privilege) for privilege in Privilege]
    rows = await tx.rows(select(entities.c.id, *held).where(among(entities.c.id, ids)))
    return {row.id: [p for p, holds in zip(Privilege, row[1:], strict=True) if holds] for row in rows}


async def add_member(tx: Transaction, team_name: str, user_name: str) -> Entity:
    team, user = await _open_team(tx, team_name, user_name)
    statement = insert(memberships).values(team_id=team.id, user_id=user.id)
    statement = statement.on_conflict_do_update(
        memberships.primary_key, set_={"is_mapped": False}, where=memberships.c.is_mapped
    )
    if await tx.value(statement.returning(memberships.c.user_id)):
        tx.record("member_added", team.id, {"user": str(user.id), "name": user.name})
    return team


async def remove_member(tx: Transaction, team_name: str, user_name: str) -> Entity:
    team, user = await _open_team(tx, team_name, user_name)
    statement = delete(memberships).where(memberships.c.team_id == team.id, memberships.c.user_id == user.id)
    if not await tx.value(statement.returning(memberships.c.user_id)):
        raise NotFound(f"The {user} is not in the {team}. List its members.")
    tx.record("member_removed", team.id, {"user": str(user.id), "name": user.name})
    return team


def members_of(caller_id: UUID | None, team_id: UUID) -> AnySelect:
    return (
        _memberships(caller_id)
        .with_only_columns(memberships.c.user_id)
        .where(memberships.c.team_id == team_id)
    )


def teams_of(caller_id: UUID | None, user_id: UUID) -> AnySelect:
    return _memberships(caller_id).where(memberships.c.user_id == user_id)


def _memberships(caller_id: UUID | None) -> AnySelect:
    """The caller's own, and all of the teams that they may read."""
    team = entities.alias("team")
    return (
        select(memberships.c.team_id)
        .join_from(memberships, team, team.c.id == memberships.c.team_id)
        .where((memberships.c.user_id == caller_id) | gate.permits(caller_id, Privilege.READ, team))
    )


async def _open(
    tx: Transaction, principal: str, privilege: Privilege, reference: str, fabric: str | None, *, is_new: bool
) -> Grant:
    entity = await catalog.require(tx, reference, deleted_too=not is_new)
    catalog.require_no_comment(entity)
    named = select(entities).where(references.matching(f"fabric:{fabric}", deleted_too=not is_new))
    if not is_new:  # Deleted fabrics may share a name, and the one meant is one that a grant here names.
        named = named.where(
            entities.c.id.in_(select(grant_rows.c.fabric_id).where(grant_rows.c.entity_id == entity.id))
        )
    found = None if fabric is None else await store.first(tx, named)
    fabric_id = found.id if found else None
    await gate.require(tx, Privilege.ADMIN, entity, fabric_id)
    if fabric is not None and found is None:
        raise NotFound(f"There is no fabric {quoted(fabric)}, or no such grant on it. Check the name.")
    if is_new and entity.kind is Kind.PHYSICAL_DATASET:
        raise Invalid("A physical dataset follows its dataset. Grant on the dataset, limited to the fabric.")
    if is_new and fabric_id and entity.kind not in (Kind.SCHEMA, Kind.DATASET):
        raise Invalid(f"Only a grant on a schema or dataset can be limited to a fabric, not one on {entity}.")
    holder = await catalog.require_unseen(tx, principal, (Kind.USER, Kind.TEAM))
    return Grant(holder.id, privilege, entity.id, fabric_id)


async def _open_team(tx: Transaction, team_name: str, user_name: str) -> tuple[Entity, Entity]:
    team = await catalog.require_named(tx, Kind.TEAM, team_name)
    # Members get the team's grants, so changing them is granting.
    await gate.require(tx, Privilege.ADMIN, team)
    return team, await catalog.require_unseen(tx, f"user:{user_name}", (Kind.USER,))
