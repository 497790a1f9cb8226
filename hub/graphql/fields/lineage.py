"""Walking lineage, comparing it between refs, and tracing SQL."""

from typing import Any
from uuid import UUID

from strawberry import ID

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog import entities as catalog
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.errors import Invalid
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, Query, field, output
from hub.graphql.lineage_types import LineageEdge, LineageWalk, Shown
from hub.graphql.nodes import Dataset
from hub.lineage import aspect as aspect  # Declares it.
from hub.lineage import edge_code, outside_jobs, statements, tags, walks
from hub.lineage.graph import Graph
from hub.lineage.model import WHOLE, EdgeKind
from hub.lineage.sight import Sight
from hub.lineage.store import Direction
from hub.projects.lineage import graph_at
from hub.tracing.model import Source, Trace

USUAL_DEPTH = 10


@output
class LineageDiff:
    """The edges that differ between two refs of a project, in other projects too."""

    added: list[LineageEdge]
    """Only at the second."""
    removed: list[LineageEdge]
    """Only at the first."""
    changed: list[LineageEdge]
    """Column edges at both whose expressions differ, in code that the caller may read. At most 10,000."""


@output
class LineageExpression:
    """A select item or clause, as it is written."""

    line: int
    """Where it begins in its code's text, from 1."""
    text: str
    """Such as sum(amount) AS revenue."""


@output
class LineageCode:
    """A step, script or view that an edge passes through."""

    path: str | None
    """From the repository's root. Null for a view."""
    is_sql: bool
    """Otherwise it is Python."""
    text: str
    """All of it. For a job's task, the SQL that was traced."""
    expressions: list[LineageExpression]
    """Those that carry the edge, matched by name. For a TABLE edge, the clauses that read its source."""

    @classmethod
    def of(cls, code: edge_code.Code) -> "LineageCode":
        found = [LineageExpression(line=phrase.line, text=phrase.text) for phrase in code.expressions]
        return cls(path=code.path, is_sql=code.is_sql, text=code.text, expressions=found)


@output
class ExplainedEdge:
    """An edge, as one maker makes it."""

    edge: LineageEdge
    """Its `hops` is 0."""
    code: list[LineageCode]
    """From source to target. Empty for a report, an outside job, and code that the caller may not read."""


@output
class InheritedTag:
    """A tag on a column upstream."""

    column: str
    """This dataset's column."""
    tag: str
    """Such as pii."""
    source: str
    """The dataset where it is set."""
    source_column: str
    """The column that has it there."""


@output
class SqlColumn:
    """A column that a statement writes or gives."""

    name: str
    """As the target has it."""
    type: str | None
    """Null unless it is certain."""
    sources: list[str]
    """Each is database.table.column, with the column in the catalog's letter case."""


@output
class SqlLineage:
    """The lineage of one statement."""

    target: str | None
    """The table that it writes. Null for a plain query."""
    columns: list[SqlColumn]
    """In the target's order."""
    tables: list[str]
    """Those that it reads."""
    indirect: list[str]
    """The columns that filter, join or group its rows."""
    unresolved: list[str]
    """Whatever could not be traced, in it or in the statements before it."""
    earlier: list["SqlLineage"]
    """In a script, the statements before this one that write or give rows."""

    @classmethod
    def of(cls, traced: Trace, earlier: list[Trace]) -> "SqlLineage":
        return cls(
            target=traced.target,
            columns=[
                SqlColumn(name=c.name, type=c.type, sources=_spelled(c.sources)) for c in traced.columns
            ],
            tables=sorted(traced.tables),
            indirect=_spelled(traced.indirect),
            unresolved=list(dict.fromkeys(text for one in (*earlier, traced) for text in one.unresolved)),
            earlier=[cls.of(one, []) for one in earlier],
        )


@field(Query)
async def sql_lineage(info: Info, fabric: str, database: str, sql: str) -> SqlLineage:
    """Traces a statement, or a script's last one, against a fabric's schemas. Nothing is run or stored."""
    *earlier, last = await statements.trace_on_fabric(info.context.session, fabric, database, sql)
    return SqlLineage.of(last, earlier)


@field(Query)
async def lineage(
    info: Info,
    of: ID,
    direction: Direction = Direction.UPSTREAM,
    column: str | None = None,
    all_columns: bool = False,
    indirect: bool = False,
    depth: int = USUAL_DEPTH,
    project: str | None = None,
    ref: str | None = None,
) -> LineageWalk | None:
    """Walks from a dataset (database.table or an id) or a report, by dataset or from its columns.

    `project` and `ref` read one project at a branch, tag or commit, and the others at their default branch.
    """
    async with info.context.session.read() as tx:
        graph, commits = await _graph(info, tx, project, ref)
        sight = Sight(tx)
        if not (node := await walks.find_start(graph, sight, of)):
            return None
        if column and not all_columns:
            await walks.require_column(graph, sight, node, column)
        start = (node, None if all_columns else column or "")
        found = await walks.walk(graph, sight, [start], direction, depth, indirect=indirect)
    return LineageWalk.of(found, commits)


@field(Query)
async def explain_edge(
    info: Info,
    kind: EdgeKind,
    source: ID,
    target: ID,
    source_column: str | None = None,
    target_column: str | None = None,
    project: str | None = None,
    ref: str | None = None,
) -> list[ExplainedEdge]:
    """The code and expressions behind an edge that a walk or a diff gave, once for each of its makers."""
    async with info.context.session.read() as tx:
        graph, commits = await _graph(info, tx, project, ref)
        sight = Sight(tx)
        start, end = [await walks.find_start(graph, sight, one) for one in (source, target)]
        if not start or not end or kind not in walks.SHOWN_KINDS:
            return []
        ends = (start, source_column or WHOLE), (end, target_column or WHOLE)
        found = await edge_code.between(graph, sight, kind, *ends)
    edges = LineageEdge.each(Shown(sight, found, commits), ((edge, 0) for edge in found))
    return [ExplainedEdge(edge=one, code=list(map(LineageCode.of, found[one.edge]))) for one in edges]


@field(Query)
async def tag_lineage(
    info: Info, tag: str, depth: int = walks.DEEPEST, project: str | None = None, ref: str | None = None
) -> LineageWalk:
    """Walks downstream from every column that has a tag, such as pii."""
    async with info.context.session.read() as tx:
        graph, commits = await _graph(info, tx, project, ref)
        starts = await tags.tagged_columns(tx, tag)
        return LineageWalk.of(
            await walks.walk(graph, Sight(tx), starts, Direction.DOWNSTREAM, depth), commits
        )


@field(Dataset, returns=list[InheritedTag])
async def inherited_tags(root: Dataset, info: Info) -> Any:
    """The tags of the columns that its own are computed from, at any distance."""
    async with info.context.session.read() as tx:
        return await tags.inherited(tx, root.entity.name.lower())


@field(Query)
async def lineage_diff(info: Info, project: str, head: str, base: str | None = None) -> LineageDiff:
    """From `base`, by default the default branch, to `head`. Each is a branch, tag or commit."""
    projects = info.context.services.projects
    entity = await projects.open(info.context.session, project, Privilege.READ)
    async with info.context.session.read() as tx:
        (before, old), (after, new) = [await graph_at(projects, tx, entity, ref) for ref in (base, head)]
        sight = Sight(tx)
        found = await walks.diff(before, after, sight)
        rewritten = (await edge_code.rewritten(before, after, sight, found.kept))[: walks.MOST_EDGES]
    added, removed, changed = (
        LineageEdge.each(Shown(sight, edges, {entity.id: commit}), ((edge, 0) for edge in edges))
        for edges, commit in ((found.added, new), (found.removed, old), (rewritten, new))
    )
    return LineageDiff(added=added, removed=removed, changed=changed)


@field(Mutation)
async def forget_job_lineage(info: Info, job: str) -> bool:
    """Removes the edges that an OpenLineage job reported. Name it as NAMESPACE/NAME."""
    await outside_jobs.forget(info.context.session, job)
    return True


async def _graph(
    info: Info, tx: Transaction, project: str | None, ref: str | None
) -> tuple[Graph, dict[UUID, str]]:
    if ref is None:
        return Graph(tx), {}
    if project is None:
        raise Invalid("A ref is one project's. Give `project` too.")
    entity = await catalog.require_named(tx, Kind.PROJECT, project)
    await gate.require(tx, Privilege.READ, entity)
    graph, commit = await graph_at(info.context.services.projects, tx, entity, ref)
    return graph, {entity.id: commit}


def _spelled(sources: frozenset[Source]) -> list[str]:
    return sorted({f"{source.table}.{source.column}" for source in sources})
