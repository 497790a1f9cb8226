"""Keeps lineage current, in the transaction that changes a table, a report or a project."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from uuid import UUID

from sqlalchemy import delete, insert, select

from hub.aspects.builtin.hive_metastore import HiveMetastore
from hub.aspects.builtin.inputs import Inputs
from hub.aspects.tables import aspects
from hub.db.metadata import among
from hub.entities.kinds import Kind
from hub.entities.session import Change, Transaction
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, entities
from hub.lineage import schemas, store
from hub.lineage.graph import Changes, Graph
from hub.lineage.model import WHOLE, EdgeKind, Maker, MakerKind, Origin, node_of
from hub.lineage.recipes import JobRecipe, StatedRecipe, ViewRecipe, WorkflowRecipe
from hub.lineage.tables import makers, pins
from hub.workflows.layout import job_named

# By a workflow's name, or by the path of a job's file. None for one that is gone.
Workflows = Mapping[str, WorkflowRecipe | JobRecipe | None]

_MOVES = ("renamed", "deleted", "undeleted")
_ASPECTS = (HiveMetastore.aspect_name, Inputs.aspect_name)

# A table is altered at every write to it, and mostly keeps its shape. The last fact has the shape before.
# The subquery hides how many ids there are, or Postgres would plan it anew for each call.
_CHANGED = """
    SELECT e.id, e.kind, e.key, e.deleted_at IS NULL, parent.key,
        (now.document ->> 'viewText', was.data ->> 'viewText') IS DISTINCT FROM (NULL, NULL),
        (now.document -> 'columns', now.document -> 'viewText')
            IS DISTINCT FROM (was.data -> 'columns', was.data -> 'viewText')
    FROM entities e JOIN entities parent ON parent.id = e.parent_id
    LEFT JOIN aspects now ON now.entity_id = e.id AND now.name = 'hiveMetastore'
    LEFT JOIN LATERAL (
        SELECT data FROM facts WHERE entity_id = e.id AND aspect = 'hiveMetastore'
        ORDER BY version DESC LIMIT 1
    ) was ON true
    WHERE e.id = ANY((SELECT $1::uuid[])::uuid[])
        AND e.kind IN ('physical_dataset', 'dataset', 'project', 'report')
"""


async def follow(tx: Transaction, changes: Sequence[Change]) -> None:
    moves = [change for change in changes if change.action in _MOVES]
    moved = {change.entity_id for change in moves}
    if not (ids := moved | {change.entity_id for change in changes if change.aspect in _ASPECTS}):
        return
    touched, views, reports, projects = set[str](), set[UUID](), set[UUID](), dict[UUID, bool]()
    for entity_id, kind, name, is_live, parent, is_view, is_reshaped in await tx.fetch(_CHANGED, list(ids)):
        if kind == Kind.PROJECT:
            projects[entity_id] = is_live
        elif kind == Kind.REPORT:
            reports.add(entity_id)
        elif kind == Kind.DATASET:
            touched |= {name, str(entity_id)}
        elif is_view or is_reshaped or entity_id in moved:
            touched |= {name, parent}
            views |= {entity_id} if is_view else set()
    if not (touched or reports or projects):
        return
    renames = [change.data for change in moves if change.action == "renamed"]
    touched |= {rename["oldName"] for rename in renames}
    touched |= set((await schemas.names_of(tx, [UUID(rename["oldParent"]) for rename in renames])).values())

    await store.take_turn(tx)
    if views or reports or projects or await store.is_mentioned(tx, touched):
        found = await makers_of_entities(tx, views | reports)
        for maker_id, maker in (await store.find(tx, among(makers.c.entity_id, projects))).items():
            found[maker_id] = replace(maker, is_live=projects[maker.origin.entity_id])
        await settle(Graph(tx), found, touched)


async def settle(
    graph: Graph, changes: Changes, touched: Collection[str] = (), *, force: bool = False
) -> None:
    """Stores these makers, and all that follows from them."""
    await store.take_turn(graph.tx)
    await graph.put(changes, touched, force=force)
    await store.save(graph.tx, graph.changed)


async def set_workflows(
    tx: Transaction, project_id: UUID, workflows: Workflows, *, anew: bool = False
) -> None:
    """Those of the default branch. With `anew`, they are all that it has."""
    changes = dict(as_changes(project_id, workflows))
    if anew:
        changes = dict.fromkeys(await store.find(tx, makers.c.entity_id == project_id)) | changes
    if changes:
        # Traced once before taking the turn, so that a large push holds up no CREATE TABLE for long.
        await Graph(tx).put(changes, force=anew)
        await settle(Graph(tx), changes, force=anew)


async def pin(tx: Transaction, project_id: UUID, fabric_id: UUID, workflows: Workflows | None) -> None:
    """Notes all that is deployed. With None, the fabric follows the default branch."""
    where = {"project_id": project_id, "fabric_id": fabric_id}
    await tx.run(delete(pins).filter_by(**where))
    await tx.run(delete(makers).filter_by(entity_id=project_id, fabric_id=fabric_id))
    if workflows is not None:
        await tx.run(insert(pins).values(where))
        await store.save(tx, as_changes(project_id, workflows, fabric_id), pinned=True)


def as_changes(project_id: UUID, workflows: Workflows, fabric_id: UUID | None = None) -> Changes:
    origins = {
        key: Origin(
            MakerKind.JOB if job_named(key) else MakerKind.WORKFLOW,
            project_id,
            job_named(key) or key,
            fabric_id,
        )
        for key in workflows
    }
    return {
        origins[name].id: Maker(origins[name], recipe) if recipe else None
        for name, recipe in workflows.items()
    }


async def makers_of_entities(tx: Transaction, entity_ids: Collection[UUID]) -> dict[UUID, Maker | None]:
    """Of views and reports, as they are now."""
    if not entity_ids:
        return {}
    parents = entities.alias("parents")
    statement = (
        select(entities, parents.c.key.label("dataset"), aspects.c.document)
        .join_from(entities, aspects)
        .join(parents, parents.c.id == entities.c.parent_id)
        .where(among(entities.c.id, entity_ids), IS_LIVE, aspects.c.name.in_(_ASPECTS))
    )
    found: dict[UUID, Maker | None] = dict.fromkeys(
        await store.find(tx, among(makers.c.entity_id, entity_ids))
    )
    for row in await tx.rows(statement.where(aspects.c.document.is_not(None))):
        if row.kind == Kind.REPORT:
            maker = Maker(
                Origin(MakerKind.REPORT, row.id), _stated(node_of(Entity.of(row)), Inputs(**row.document))
            )
        elif row.document["viewText"] is not None:
            recipe = await asyncio.to_thread(
                ViewRecipe.of, row.dataset, row.key, HiveMetastore(**row.document)
            )
            maker = Maker(Origin(MakerKind.VIEW, row.id, fabric_id=row.fabric_id), recipe)
        else:
            continue
        found[maker.origin.id] = maker
    return found


def _stated(report: str, inputs: Inputs) -> StatedRecipe:
    edges = list[tuple[str, str, str, str, str]]()
    for one in inputs.datasets:
        edges.append((EdgeKind.TABLE, one.dataset, WHOLE, report, WHOLE))
        edges += [(EdgeKind.DIRECT, one.dataset, column, report, WHOLE) for column in one.columns or [WHOLE]]
    return StatedRecipe(edges=edges, unresolved={report: []})
