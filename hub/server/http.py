"""The HTTP port."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from sqlalchemy import select

from hub.errors import Unavailable
from hub.git_http.routes import git_routes
from hub.graphql.context import Services
from hub.graphql.limits import LARGEST_REQUEST
from hub.graphql.routes import graphql_routes
from hub.jobs_http.agent_routes import agent_routes
from hub.jobs_http.export_routes import export_routes
from hub.jobs_http.run_routes import run_routes
from hub.openlineage.routes import openlineage_routes
from hub.server.draining import Drain, Draining
from hub.streams_http import stream_routes
from hub.web.pages import page_routes
from hub.web.sessions import session_routes


class HttpServer(uvicorn.Server):
    def __init__(self, services: Services, public_url: str | None, drain: Drain) -> None:
        config = uvicorn.Config(
            Draining(_application(services, public_url), drain),
            lifespan="off",
            ws="websockets-sansio",
            ws_max_size=LARGEST_REQUEST,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The hub handles signals itself, since it has more than HTTP to stop."""
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise Unavailable(
            f"The hub cannot listen on {host}, port {port}: {cause}. If another hub or program holds that "
            "port, stop it; or choose another address with --port and --host."
        ) from None


def local_url(listener: socket.socket) -> str:
    host = listener.getsockname()[0]
    return url_of({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), listener)


def url_of(host: str, listener: socket.socket) -> str:
    port = listener.getsockname()[1]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _application(services: Services, public_url: str | None) -> FastAPI:
    application = FastAPI(openapi_url=None)
    application.state.public_url = public_url
    application.include_router(session_routes(services.database))
    application.include_router(graphql_routes(services))
    application.include_router(git_routes(services.database, services.projects))
    application.include_router(openlineage_routes(services.database))
    application.include_router(agent_routes(services.controller))
    application.include_router(export_routes(services.database))
    application.include_router(run_routes(services.controller))
    application.include_router(stream_routes(services.database, services.appender))

    @application.get("/healthz")
    async def health() -> Response:
        try:
            async with services.database.autocommit() as connection:
                await connection.execute(select(1))
        except Unavailable:
            return PlainTextResponse("The database does not answer.\n", 503)
        return PlainTextResponse("ok\n")

    # Last, since every other path is a view of the app.
    application.include_router(page_routes())
    return application
