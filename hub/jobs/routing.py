"""Keeps a task for the agents that reach its data sources.

It is judged as an agent takes the task, since an earlier task may have mapped a table or changed a source.
"""

import asyncio
from contextlib import suppress

from hub.db.metadata import AnyRow
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.errors import Unavailable
from hub.sources import naming, routing
from hub.workflows.instructions import Work
from hub.workflows.language.effects import as_sql, sources_copied
from hub.workflows.language.parsing import parse


async def agents_for(tx: Transaction, run: AnyRow, work: Work) -> routing.Agents:
    """Raises Unavailable if there is none."""
    if not await routing.any_names_agents(tx):
        return None
    if work.plan and (name := work.plan["platform"]):
        # Other agents stage for it what it does not reach.
        platform = await store.find(tx, Kind.DATA_SOURCE, name)
        return await routing.agents_for_sources(tx, run.fabric_id, [platform.id] if platform else [])
    if work.plan:
        read = {name for step in work.plan["steps"] for name, *_ in step["references"] if "." in name}
        datasets = read | {output["dataset"] for output in work.plan["outputs"]}
        names = await routing.tables_of(tx, run.fabric_id, datasets)
        return await routing.agents_for_tables(tx, run.fabric_id, names, run.user_id)
    if work.kind == "sql":
        names = await asyncio.to_thread(naming.in_sql, work.text, run.database)
        return await routing.agents_for_tables(tx, run.fabric_id, names, run.user_id)
    if work.kind == "script":
        statements = await asyncio.to_thread(parse, work.path, work.text)
        names = await asyncio.to_thread(naming.in_sql, as_sql(statements), run.database)
        copied = [await store.find(tx, Kind.DATA_SOURCE, name) for name in sources_copied(statements)]
        used = await routing.sources_of(tx, run.fabric_id, names, run.user_id)
        return await routing.agents_for_sources(tx, run.fabric_id, used | {one.id for one in copied if one})
    if work.kind in ("python", "scala"):
        with suppress(Unavailable):  # Code may never use a name that it holds.
            names = naming.in_code(work.text, run.database)
            return await routing.agents_for_tables(tx, run.fabric_id, names, run.user_id)
    return None
