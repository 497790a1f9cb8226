"""The code behind an edge, and the expressions in it that carry the edge's column.

Tracing keeps no places, so within the files that it found they are matched by name.
"""

import asyncio
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.metadata import among
from hub.entities.tables import entities
from hub.lineage.graph import Graph, far_end
from hub.lineage.model import Edge, EdgeKind, MakerKind, key_of
from hub.lineage.recipes import JobRecipe, Recipe, ViewRecipe, WorkflowRecipe
from hub.lineage.sight import Sight
from hub.lineage.store import Direction
from hub.lineage.walks import in_order
from hub.tracing.phrases import Phrase, Role, phrases_of


class Code(NamedTuple):
    # None for a view.
    path: str | None
    is_sql: bool
    text: str
    expressions: tuple[Phrase, ...] = ()


async def between(
    graph: Graph, sight: Sight, kind: EdgeKind, source: tuple[str, str], target: tuple[str, str]
) -> dict[Edge, list[Code]]:
    """One edge for each maker. Each end is a node and a column."""
    found = await graph.edges_at(Direction.UPSTREAM, {(target[0], key_of(target[1]))}, [kind])
    wanted = [edge for edge in found if far_end(edge, Direction.UPSTREAM) == (source[0], key_of(source[1]))]
    edges = sorted(await sight.shown(wanted), key=in_order)
    recipes, read = await _readable_recipes(graph, sight, edges), cache(_phrases)
    return await asyncio.to_thread(lambda: {e: _code(e, recipes.get(e.origin.id), read) for e in edges})


async def rewritten(
    before: Graph, after: Graph, sight: Sight, kept: Collection[tuple[Edge, Edge]]
) -> list[Edge]:
    """Of the column edges at both refs, those whose expressions differ, as they are at the second."""
    pairs = [(old, new) for old, new in kept if new.kind is not EdgeKind.TABLE]
    was = await _readable_recipes(before, sight, [old for old, _ in pairs])
    now = await _readable_recipes(after, sight, [new for _, new in pairs])
    read = cache(_phrases)

    def computing(edge: Edge, recipe: Recipe) -> list[tuple[str, ...]]:
        found = (phrase for code in _code(edge, recipe, read) for phrase in code.expressions)
        return [phrase.spelling for phrase in found if not _only_passes(phrase)]

    def differs(old: Edge, new: Edge) -> bool:
        first, second = was.get(old.origin.id), now.get(new.origin.id)
        return bool(first and second and first != second and computing(old, first) != computing(new, second))

    return await asyncio.to_thread(lambda: [new for old, new in pairs if differs(old, new)])


async def _readable_recipes(graph: Graph, sight: Sight, edges: Collection[Edge]) -> dict[UUID, Recipe]:
    """A job's scripts are its project's files, which reading the job does not open."""
    origins = {edge.origin for edge in edges if sight.may_see(edge.origin)}
    if of_jobs := {origin.entity_id for origin in origins if origin.kind is MakerKind.JOB}:
        is_readable = gate.permits(graph.tx.caller.user_id, Privilege.READ)
        opened = await graph.tx.values(
            select(entities.c.id).where(among(entities.c.id, of_jobs), is_readable)
        )
        origins = {one for one in origins if one.kind is not MakerKind.JOB or one.entity_id in opened}
    return {key: maker.recipe for key, maker in (await graph.find({one.id for one in origins})).items()}


def _code(edge: Edge, recipe: Recipe | None, read: Callable[[Code], list[Phrase]]) -> list[Code]:
    match recipe:
        case WorkflowRecipe():
            steps = {step.path: Code(step.path, not step.fingerprint, step.text) for step in recipe.steps}
            files = [steps[path] for path in edge.files]
        case JobRecipe():
            # Tasks that are written into the job's own file share its path.
            own = (s for s in recipe.scripts if s.path in edge.files and edge.target in s.targets)
            files = [Code(s.path, s.is_sql, s.text) for s in own if edge.source in s.tables]
        case ViewRecipe():
            files = [Code(None, True, recipe.text)]
        case _:
            return []
    chosen = _chosen(edge, [read(code) for code in files])
    return [code._replace(expressions=tuple(own)) for code, own in zip(files, chosen, strict=True)]


def _chosen(edge: Edge, files: list[list[Phrase]]) -> list[list[Phrase]]:
    if not edge.source_column:
        table = edge.source.partition(".")[2]
        return [[p for p in own if p.role is Role.TABLE and table in p.spelling[1:6]] for own in files]

    # Forwards from the source: all that the column flows into.
    column, names, reached = edge.source_column.lower(), set[str](), list[tuple[int, Phrase, set[str]]]()
    for number, own in enumerate(files):
        for phrase in own:
            used = {
                name
                for table, name in phrase.mentions
                if (name == column and table in (None, edge.source)) or (name in names and table is None)
            }
            if used:
                reached.append((number, phrase, used))
                names.update(filter(None, [phrase.output]))

    # Backwards from the target: what of that it needs.
    is_direct, chosen = edge.kind is EdgeKind.DIRECT, [list[Phrase]() for _ in files]
    wanted = {edge.target_column.lower()} if is_direct else set()
    # A column may be written by its position, or by Python.
    takes_all = is_direct and not wanted & {column, *names}
    for number, phrase, used in reversed(reached):
        is_value = phrase.role is Role.VALUE
        picks_rows = phrase.role is Role.CONDITION and not is_direct
        if picks_rows or (is_value and (takes_all or phrase.output in wanted)):
            chosen[number].insert(0, phrase)
            wanted |= used
    for own, found in zip(files, chosen, strict=True):
        if is_direct and not found:
            found += [phrase for phrase in own if phrase.output == "*"][:1]
    return chosen


def _only_passes(phrase: Phrase) -> bool:
    return phrase.role is Role.VALUE and (len(phrase.spelling) == 1 or phrase.spelling[1:-1] == (".",))


def _phrases(code: Code) -> list[Phrase]:
    """In Python, the lines that name a new column."""
    if code.is_sql:
        return phrases_of(code.text)
    found = []
    for number, line in enumerate(code.text.split("\n"), 1):
        made = re.findall(r"(?:withColumn|alias)\(\s*[\"'](\w+)", line)
        words = tuple(re.findall(r"\w+|\S", line.lower()))
        mentions = frozenset((None, word) for word in words)
        found += [Phrase(Role.VALUE, number, line.strip(), words, mentions, name.lower()) for name in made]
    return found
