"""Downloading a query's result."""

from fastapi import APIRouter, Request
from starlette.responses import StreamingResponse

from hub.db.database import Database
from hub.http_basics import json_endpoint, sign_in
from hub.jobs.errands import export, reading


def export_routes(database: Database) -> APIRouter:
    async def download(request: Request) -> object:
        session = await sign_in(database, request)
        async with session.read() as tx:
            errand = await reading.require(tx, request.path_params["errand"])
        pieces = export.as_file(session, errand, ending := request.path_params["ending"])
        headers = {
            "Content-Disposition": f'attachment; filename="query_{errand.id}.{ending}"',
            "X-Content-Type-Options": "nosniff",
        }
        return StreamingResponse(pieces, headers=headers, media_type=export.MEDIA_TYPES[ending])

    router = APIRouter()
    router.add_api_route("/api/v1/errands/{errand}/rows.{ending}", json_endpoint(download), methods=["GET"])
    return router
