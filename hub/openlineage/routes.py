"""Where OpenLineage's HTTP transport sends its events."""

from fastapi import APIRouter, Request

from hub.db.database import Database
from hub.http_basics import json_endpoint, parsed_body, sign_in
from hub.openlineage.events import Event
from hub.openlineage.translating import accept

LARGEST_EVENT = 16 * 2**20


def openlineage_routes(database: Database) -> APIRouter:
    router = APIRouter()

    async def take_event(request: Request) -> object:
        session = await sign_in(database, request)
        return {"unmatched": await accept(session, await parsed_body(request, Event, LARGEST_EVENT))}

    router.add_api_route("/api/v1/lineage", json_endpoint(take_event), methods=["POST"])
    return router
