"""Commands that run a job and show its runs."""

from contextlib import suppress
from itertools import islice
from typing import Any

from hub.client import run_logs
from hub.client.connection import PAGE_INFO, Client
from hub.errors import HubError, Invalid, RunFailed
from hub.script.context import Context, Rows
from hub.workflows.language.statements import Command

_USUAL_HISTORY = 20
_RUN = "id status cause runDate commit startedAt endedAt failedTask error"
_COLUMNS = _RUN.replace("id", "run", 1)


def exec_job(context: Context, command: Command) -> Rows:
    job, client = context.job(command), context.client
    if job.lower() == (context.own_job or "").lower():
        raise Invalid(f"This task belongs to {job}, which would wait for itself. Run another job.")
    given = {"job": job, "fabric": context.fabric, "schema": context.engine.schema}
    given["runDate"] = command.get("DATE") or _date_of_own_run(context)
    parameters = command["JSON"].model_dump(mode="json") if command.get("JSON") else None
    run_id = context.change("startRun", given | {"parameters": parameters})["id"]
    try:
        context.say(f"Started run {run_id} of {job} on {context.fabric}.")
        for piece in run_logs.pieces(
            lambda: Client(client.url, client.token), context.say, run_id, None, follow=True
        ):
            for line in run_logs.lines_of(piece, run_id):
                context.say(line)
    except KeyboardInterrupt:
        with suppress(HubError):
            context.ask("mutation($id: ID!) { cancelRun(run: $id) { id } }", id=run_id)
            context.say(f"Cancelled run {run_id}.")
        raise
    run = context.ask(f"query($id: ID!) {{ run(id: $id) {{ {_RUN} }} }}", id=run_id)
    if run["status"] == "CANCELLED":
        raise RunFailed(f"Run {run_id} of {job} was cancelled.")
    if run["status"] != "SUCCEEDED":
        where = f" in the task {run['failedTask']}" if run["failedTask"] else ""
        raise RunFailed(f"Run {run_id} of {job} failed{where}: {run['error']}")
    return Rows.of(_COLUMNS, [run | {"run": run_id}])


def history(context: Context, command: Command) -> Rows:
    kind, name = (
        ("Job", context.job(command)) if command.get("JOB") else ("Schedule", context.schedule(command))
    )
    query = f"""query($id: ID!, $fabric: String, $after: String) {{ entity(id: $id) {{ ... on {kind} {{
        runs(fabric: $fabric, after: $after) {{ nodes {{ {_RUN} }} {PAGE_INFO} }} }} }} }}"""
    runs = context.client.nodes(query, id=context.require(kind, name)["id"], fabric=context.fabric)
    most = command.slots.get("NUMBER", _USUAL_HISTORY)
    return Rows.of(_COLUMNS, (run | {"run": run["id"]} for run in islice(runs, most)))


def _date_of_own_run(context: Context) -> Any:
    """So that a backfill reaches the jobs that a script task starts."""
    return str(context.parameters["run_date"]) if context.own_job else None
