"""`weft job`."""

import json
from datetime import datetime
from typing import Annotated, Any

import typer

from hub.cli.api import OnFabric, ask, each_node, group, look_up
from hub.cli.output import AsJson, print_json, print_table, progress, show_record, show_rows
from hub.cli.run_logs import as_lines, end_of_log, pieces
from hub.errors import NotFound, quoted

job = group("job", "Graphs of tasks, and their runs.")

JobName = Annotated[str, typer.Argument(metavar="PROJECT/JOB", help="The job.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's number.")]
Wait = Annotated[bool, typer.Option("--wait", help="Print its log until it ends, and exit with its result.")]
Parameters = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="May be repeated.")
]

_RUN = """id job { name project { name } } fabric { name } status waiting cause runDate parameters commit
    user { name } queuedAt startedAt endedAt failedTask error"""
_TASKS = """tasks { name kind status nestedRun { id } attempts { number status commit error startedAt endedAt
    agent { name } read { dataset { name } } written { dataset { name } rows } } }"""


def as_parameters(assignments: list[str] | None) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in assignments or ()]
    if wrong := [name for name, sign, _ in pairs if not sign]:
        raise typer.BadParameter(f"{quoted(wrong[0])} is not NAME=VALUE.", param_hint="--param")
    return {name: value for name, _, value in pairs}


@job.command("list")
def list_jobs(as_json: AsJson = False) -> None:
    """List jobs, each with its last run."""
    query = """query($after: String) { jobs(after: $after) { nodes { id name project { name }
        runs(first: 1) { nodes { id fabric { name } status queuedAt } } } PAGE_INFO } }"""
    rows = (
        {"id": one["id"], "job": _full_name(one), "lastRun": next(iter(one["runs"]["nodes"]), None)}
        for one in each_node(query, None)
    )
    show_rows(rows, as_json)


@job.command()
def show(
    name: JobName,
    ref: Annotated[str | None, typer.Option(help="A branch, tag or commit.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a job's tasks."""
    fields = (
        "... on Job { plan(ref: $ref) { commit parameters fault tasks { name kind after retries timeout } } }"
    )
    plan = look_up(f"job:{name}", fields, "$ref: String", ref=ref).get("plan")
    if plan is None:
        raise NotFound(f"You may read no {name} at {ref or 'the default branch'}. Give another --ref.")
    if as_json:
        print_json(plan)
        return
    parameters = [f"{name}={value}" for name, value in plan["parameters"].items()]
    show_record({"commit": plan["commit"], "parameters": parameters, "fault": plan["fault"]}, False)
    print_table(plan["tasks"])


@job.command()
def run(
    name: JobName,
    fabric: OnFabric,
    param: Parameters = None,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Its run_date. By default, today in UTC.")
    ] = None,
    schema: Annotated[str | None, typer.Option(help="The current database for SQL and scripts.")] = None,
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Start a job, at the commit that is deployed on a fabric."""
    given = {"job": name, "fabric": fabric, "parameters": as_parameters(param), "schema": schema}
    given["runDate"] = date.date().isoformat() if date else None
    report(
        ask("mutation($input: StartRunInput!) { startRun(input: $input) { id } }", input=given)["id"],
        wait,
        as_json,
    )


@job.command()
def history(
    name: Annotated[str | None, typer.Argument(metavar="[PROJECT/JOB]", help="By default, all.")] = None,
    fabric: Annotated[str | None, typer.Option(help="Only on this fabric.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="Show at most this many.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    page = f"runs(fabric: $fabric, after: $after) {{ nodes {{ {_RUN} }} PAGE_INFO }}"
    if name:
        page = f'entity(id: "{look_up(f"job:{name}", "id")["id"]}") {{ ... on Job {{ {page} }} }}'
    runs = each_node(f"query($fabric: String, $after: String) {{ {page} }}", limit, fabric=fabric)
    show_rows(runs if as_json else map(_in_brief, runs), as_json, hidden=())


@job.command()
def status(run: RunId, as_json: AsJson = False) -> None:
    """Show a run and its tasks."""
    report(run, False, as_json)


@job.command()
def logs(
    run: RunId,
    task: Annotated[str | None, typer.Option(help="Only this task's.")] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Go on until the run ends.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print what a run's tasks printed. With --json, a line for each piece."""
    for piece in pieces(run, task, follow=follow):
        print(json.dumps(piece) if as_json else as_lines(piece, run), flush=True)


@job.command()
def cancel(run: RunId, wait: Wait = False, as_json: AsJson = False) -> None:
    """Stop a run, and end its tasks' processes."""
    ask("mutation($id: ID!) { cancelRun(run: $id) { id } }", id=run)
    report(run, wait, as_json, after=end_of_log(run) if wait else 0, wanted="CANCELLED")


@job.command()
def cancel_queued(name: JobName, fabric: OnFabric, as_json: AsJson = False) -> None:
    """Cancel all of a job's runs that have not begun, as after a mistaken backfill."""
    mutation = "mutation($job: String!, $fabric: String!) { cancelQueuedRuns(job: $job, fabric: $fabric) }"
    show_record({"cancelled": ask(mutation, job=name, fabric=fabric)}, as_json)


@job.command()
def resume(
    run: RunId,
    latest: Annotated[bool, typer.Option("--latest", help="Take the commit that is deployed now.")] = False,
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Run the tasks of a failed or cancelled run that did not succeed."""
    after = end_of_log(run) if wait else 0
    ask(
        "mutation($id: ID!, $latest: Boolean!) { resumeRun(run: $id, latest: $latest) { id } }",
        id=run,
        latest=latest,
    )
    report(run, wait, as_json, after=after)


def report(run_id: str, wait: bool, as_json: bool, *, after: int = 0, wanted: str = "SUCCEEDED") -> None:
    from hub.client.run_logs import require_run

    if wait:
        progress(f"Waiting for run {run_id}. Ctrl-C leaves it running.")
        for piece in pieces(run_id, None, follow=True, after=after):
            progress(as_lines(piece, run_id))
    found = require_run(ask(f"query($id: ID!) {{ run(id: $id) {{ {_RUN} {_TASKS} }} }}", id=run_id), run_id)
    if as_json:
        print_json(found)
    else:
        parameters = [f"{name}={value}" for name, value in found["parameters"].items()]
        record = found | {"job": _full_name(found["job"]), "parameters": parameters, "tasks": None}
        record["error"] = " ".join((found["error"] or "").split())
        show_record({"run": record.pop("id"), **record}, False)
        if found["tasks"]:
            print()
            print_table([_task_in_brief(task) for task in found["tasks"]])
    raise typer.Exit(1 if wait and found["status"] != wanted else 0)


def _full_name(found: dict[str, Any]) -> str:
    return f"{found['project']['name']}/{found['name']}"


def _in_brief(found: dict[str, Any]) -> dict[str, Any]:
    return {
        "run": found["id"],
        "job": _full_name(found["job"]),
        **{key: found[key] for key in ("fabric", "status", "cause", "runDate", "startedAt")},
        "seconds": _seconds(found),
        "commit": (found["commit"] or "")[:8],
        "note": (found["waiting"] or found["error"] or "").partition("\n")[0][:80],
    }


def _task_in_brief(task: dict[str, Any]) -> dict[str, Any]:
    last = task["attempts"][-1] if task["attempts"] else {}
    written = [
        one["dataset"]["name"] + f" ({one['rows']} rows)" * (one["rows"] is not None)
        for one in last.get("written", [])
    ]
    return {
        "task": task["name"],
        "kind": f"job (run {task['nestedRun']['id']})" if task["nestedRun"] else task["kind"],
        "status": task["status"],
        "attempts": len(task["attempts"]),
        "seconds": _seconds(last),
        "wrote": written,
    }


def _seconds(timed: dict[str, Any]) -> float | None:
    if not (timed.get("startedAt") and timed["endedAt"]):
        return None
    began, ended = (datetime.fromisoformat(timed[key]) for key in ("startedAt", "endedAt"))
    return round((ended - began).total_seconds(), 1)
