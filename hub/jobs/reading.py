"""Runs, their tasks, attempts and logs, as a caller may read them."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, exists, func, select, true, tuple_

from hub.access import gate, tokens
from hub.access.gate import Privilege
from hub.db.metadata import AnyRow, AnySelect, among
from hub.entities.session import Session, Transaction
from hub.entities.tables import entities
from hub.errors import NotFound, quoted
from hub.jobs import agents
from hub.jobs.model import RunStatus, TaskStatus
from hub.jobs.tables import attempts, logs, runs, tasks, touches

# A piece has up to 256 KiB, and mostly a few lines.
MOST_LOG_PIECES = 50
# WebSocket clients take 1 MiB by default, and JSON may spell a character with twelve bytes.
_LONGEST_MESSAGE = 2**16
_FOLLOW_SECONDS = 0.2
# The built-in agent is started only when there is work for it.
_AGENT_START = timedelta(seconds=3)

_jobs = entities.alias("jobs")


class Update(NamedTuple):
    run: AnyRow
    # Each piece with a part of its text, and whether that part ends it.
    log: list[tuple[AnyRow, str, bool]]


def visible(user_id: UUID | None) -> ColumnElement[bool]:
    """A log may show a fabric's rows, so reading the code is not enough."""
    return (runs.c.user_id == user_id) | (
        exists().where(_jobs.c.id == runs.c.job_id, gate.permits(user_id, Privilege.READ, _jobs))
        & gate.knows_fabric(user_id, runs.c.fabric_id)
    )


async def by_ids(tx: Transaction, run_ids: Collection[int]) -> dict[int, AnyRow]:
    statement = select(runs).where(among(runs.c.id, run_ids), visible(tx.caller.user_id))
    return {row.id: row for row in await tx.rows(statement)}


async def find(tx: Transaction, reference: str) -> AnyRow | None:
    is_number = reference.isascii() and reference.isdigit() and len(reference) < 19
    return (await by_ids(tx, [int(reference)])).get(int(reference)) if is_number else None


async def require(tx: Transaction, reference: str) -> AnyRow:
    if run := await find(tx, reference):
        return run
    raise NotFound(f"There is no run {quoted(reference)} that you may see. `weft job history` lists them.")


def matching(tx: Transaction, **columns: object) -> AnySelect:
    wanted = {name: value for name, value in columns.items() if value is not None}
    return select(runs).filter_by(**wanted).where(visible(tx.caller.user_id))


async def tasks_of(tx: Transaction, run_ids: Collection[int]) -> dict[int, list[AnyRow]]:
    """Like the next two, for what has been through the gate."""
    found = defaultdict(list)
    for row in await tx.rows(select(tasks).where(among(tasks.c.run_id, run_ids)).order_by(tasks.c.position)):
        found[row.run_id].append(row)
    return found


async def attempts_of(
    tx: Transaction, keys: Collection[tuple[int, str]]
) -> dict[tuple[int, str], list[AnyRow]]:
    statement = select(attempts).where(among(attempts.c.run_id, {run_id for run_id, _ in keys}))
    found = defaultdict(list)
    for row in await tx.rows(statement.order_by(attempts.c.number)):
        found[row.run_id, row.task].append(row)
    return found


async def log_of(tx: Transaction, run: AnyRow, after: int, task: str | None = None) -> Sequence[AnyRow]:
    """With the nested runs that the caller may see."""
    below = select(runs.c.id).filter_by(id=run.id).cte(recursive=True)
    below = below.union_all(select(runs.c.id).filter_by(root_id=run.root_id or run.id, parent_id=below.c.id))
    statement = (
        select(logs.c.position, logs.c.text, attempts.c.run_id, attempts.c.task, attempts.c.number)
        .join_from(logs, attempts)
        .join(runs)
        .where(logs.c.root_id == (run.root_id or run.id), logs.c.position > after)
        .where(runs.c.id.in_(select(below.c.id)), visible(tx.caller.user_id))
        .where(true() if task is None else attempts.c.task == task)
    )
    return await tx.rows(statement.order_by(logs.c.position).limit(MOST_LOG_PIECES))


async def datasets_of(tx: Transaction, attempt_ids: Collection[int]) -> dict[int, list[AnyRow]]:
    """Those that the caller may read there."""
    found = defaultdict(list)
    for row in await tx.rows(_readable_touches(tx).where(among(touches.c.attempt_id, attempt_ids))):
        found[row.attempt_id].append(row)
    return found


async def last_writes(tx: Transaction, dataset_ids: Collection[UUID]) -> dict[UUID, list[AnyRow]]:
    """One for each fabric. Who may not see the last run sees no earlier one in its place."""
    later = touches.alias("later")
    is_last = ~exists().where(
        tuple_(later.c.dataset_id, later.c.fabric_id) == tuple_(touches.c.dataset_id, touches.c.fabric_id),
        later.c.is_written,
        later.c.at > touches.c.at,
    )
    statement = (
        _readable_touches(tx)
        .add_columns(attempts.c.run_id, attempts.c.task, attempts.c.commit)
        .join(attempts)
        .join(runs)
        .where(
            among(touches.c.dataset_id, dataset_ids),
            touches.c.is_written,
            is_last,
            visible(tx.caller.user_id),
        )
    )
    found = defaultdict(list)
    for row in await tx.rows(statement):
        found[row.dataset_id].append(row)
    return found


async def why_waiting(tx: Transaction, run: AnyRow, fabric: str) -> str | None:
    if run.status == RunStatus.QUEUED:
        return "It is queued, behind the job's limit on concurrent runs."
    if run.status != RunStatus.RUNNING:
        return None
    if run.ending_as:
        return "It is waiting for its tasks to stop."
    nested = select(runs.c.id).where(runs.c.root_id == run.id, runs.c.ended_at.is_(None))
    ready = select(func.now() - func.min(tasks.c.ready_at)).where(
        (tasks.c.run_id == run.id) | tasks.c.run_id.in_(nested), tasks.c.status == TaskStatus.READY
    )
    if (waited := await tx.value(ready)) is None:
        return None
    if waited < timedelta():
        return "It is waiting to retry a task."
    if await tx.value(ready.where(tasks.c.agent_ids.is_not(None))) is not None:
        return "It is waiting for one of the agents that reach a task's data sources."
    sharing = await agents.connected(tx, run.fabric_id)
    if any(run.is_vouched or not shares for shares in sharing):
        return "Every agent is busy." if waited > _AGENT_START else None
    has_own = await tx.value(select(agents.has_own_agent(run.fabric_id)))
    if not run.is_vouched and (sharing or not has_own):
        return (
            f"No agent on the fabric {fabric} may run this code. One that shares the hub's OS user runs only "
            "what an admin pushed or deployed. Start an agent as another user, or have an admin deploy it, "
            "and then cancel and resume this run."
        )
    if has_own or waited > _AGENT_START:
        return f"No agent is connected to the fabric {fabric}. Start one with `weft agent`."
    return None


async def follow(session: Session, reference: str, after: int) -> AsyncIterator[Update]:
    """At once, and at each change of a status or the log, until the run has ended."""
    told = None
    while True:
        await tokens.require_still_signed_in(session)
        async with session.read() as tx:
            run = await require(tx, reference)
            state = run.status, await tasks_of(tx, [run.id]), await why_waiting(tx, run, "")
            pieces = await log_of(tx, run, after)
        if pieces or state != told:
            for parts in _in_messages(pieces):
                yield Update(run, parts)
            told, after = state, pieces[-1].position if pieces else after
        if len(pieces) < MOST_LOG_PIECES:
            if run.ended_at:
                return
            await asyncio.sleep(_FOLLOW_SECONDS)


def outcome(run: AnyRow) -> str:
    phrases = {
        RunStatus.SUCCEEDED: "succeeded",
        RunStatus.FAILED: "failed",
        RunStatus.CANCELLED: "was cancelled",
    }
    return phrases.get(run.status, f"is {run.status}")


def _in_messages(pieces: Sequence[AnyRow]) -> Iterator[list[tuple[AnyRow, str, bool]]]:
    message, room = list[tuple[AnyRow, str, bool]](), _LONGEST_MESSAGE
    for piece in pieces:
        for start in range(0, len(piece.text), _LONGEST_MESSAGE):
            text = piece.text[start : start + _LONGEST_MESSAGE]
            if len(text) > room:
                yield message
                message, room = [], _LONGEST_MESSAGE
            message.append((piece, text, start + len(text) == len(piece.text)))
            room -= len(text)
    yield message


def _readable_touches(tx: Transaction) -> AnySelect:
    may_read = gate.permits(tx.caller.user_id, Privilege.READ, fabric=touches.c.fabric_id)
    return (
        select(touches)
        .join(entities, entities.c.id == touches.c.dataset_id)
        .where(may_read)
        .order_by(entities.c.key)
    )
