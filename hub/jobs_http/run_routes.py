"""Starting a run and reading its status, for callers that have only curl."""

from datetime import date
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from hub.catalog import entities as catalog
from hub.entities.session import Session
from hub.http_basics import base_url, json_endpoint, parsed_body, sign_in
from hub.jobs import control, queueing, reading
from hub.jobs.controller import Controller

_LARGEST = 2**20


class _Start(BaseModel):
    model_config = ConfigDict(extra="forbid")

    job: str
    fabric: str
    parameters: Any = None
    run_date: date | None = Field(None, alias="runDate")
    database: str | None = Field(None, alias="schema")


def run_routes(controller: Controller) -> APIRouter:
    router = APIRouter(prefix="/api/v1/runs")
    database = controller.session.database

    async def start(request: Request) -> object:
        session = await sign_in(database, request)
        given = await parsed_body(request, _Start, _LARGEST)
        parameters = queueing.as_text(given.parameters)
        run_id = await control.start(
            controller, session, given.job, given.fabric, parameters, given.run_date, given.database
        )
        return await _status(request, session, str(run_id))

    async def status(request: Request) -> object:
        return await _status(request, await sign_in(database, request), request.path_params["run"])

    router.add_api_route("", json_endpoint(start), methods=["POST"])
    router.add_api_route("/{run}", json_endpoint(status), methods=["GET"])
    return router


async def _status(request: Request, session: Session, reference: str) -> dict[str, object]:
    async with session.read() as tx:
        run = await reading.require(tx, reference)
        named = await catalog.referenced(tx, [run.job_id, run.fabric_id])
        job, fabric = named[run.job_id], named[run.fabric_id].name
        project = (await catalog.referenced(tx, [job.path[1]]))[job.path[1]]
        tasks = (await reading.tasks_of(tx, [run.id])).get(run.id, [])
        waiting = await reading.why_waiting(tx, run, fabric)
    return {
        "id": str(run.id),
        "url": f"{base_url(request)}api/v1/runs/{run.id}",
        "job": f"{project.name}/{job.name}",
        "fabric": fabric,
        "status": run.status.upper(),
        "waiting": waiting,
        "error": run.error,
        "failedTask": run.failed_task,
        "runDate": run.run_date,
        "commit": run.commit,
        "startedAt": run.started_at,
        "endedAt": run.ended_at,
        "tasks": [{"name": task.name, "status": task.status.upper()} for task in tasks],
    }
