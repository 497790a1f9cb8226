"""Where producers send facts."""

from fastapi import APIRouter, Request

from hub.db.database import Database
from hub.http_basics import json_endpoint, sign_in
from hub.streams.appending import Appender


def stream_routes(database: Database, appender: Appender) -> APIRouter:
    async def append(request: Request) -> object:
        session = await sign_in(database, request)
        named = request.path_params
        return await appender.append(session, named["fabric"], named["name"], request.stream())

    router = APIRouter()
    router.add_api_route("/streams/{fabric}/{name}", json_endpoint(append), methods=["POST"])
    return router
