"""The HTTP port."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from sqlalchemy import select

from hub.errors import Invalid, Unavailable
from hub.git_http.routes import git_routes
from hub.graphql.context import Services
from hub.graphql.limits import LARGEST_REQUEST
from hub.graphql.routes import graphql_routes
from hub.http_basics import json_endpoint
from hub.jobs_http.agent_routes import agent_routes
from hub.jobs_http.export_routes import export_routes
from hub.jobs_http.run_routes import run_routes
from hub.openlineage.routes import openlineage_routes
from hub.server.draining import Drain, Draining
from hub.server.metrics import Metrics
from hub.server.observing import Observing
from hub.server.reporting import Reporter
from hub.server.tls import Certificate
from hub.settings import Settings
from hub.streams_http import stream_routes
from hub.web.pages import page_routes
from hub.web.sessions import session_routes
from hub.web.single_sign_on import single_sign_on_routes

log = logging.getLogger(__name__)

_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class HttpServer(uvicorn.Server):
    def __init__(
        self,
        services: Services,
        settings: Settings,
        drain: Drain,
        reporter: Reporter,
        certificate: Certificate | None,
    ) -> None:
        metrics = Metrics(services.database, reporter, settings.metrics_token, certificate)
        application = _application(services, settings.public_url, metrics)
        application.add_middleware(Observing, has_tls=certificate is not None)
        config = uvicorn.Config(
            Draining(application, drain),
            ssl_context_factory=(lambda *_: certificate.context) if certificate else None,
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


def certificate_for(settings: Settings, listener: socket.socket, best_host: str = "") -> Certificate | None:
    if not (settings.tls_certificate or settings.tls_key):
        return None
    if not (settings.tls_certificate and settings.tls_key):
        raise Invalid("TLS takes both WEFT_TLS_CERTIFICATE and WEFT_TLS_KEY. Set the other, or neither.")
    local = _local_address(listener)
    hosts = (
        best_host,
        local,
        "localhost" if local in _LOOPBACK_OF.values() else None,
        settings.public_host,
        urlsplit(settings.public_url or "").hostname,
    )
    return Certificate(
        settings.tls_certificate, settings.tls_key, settings.tls_authority, [*filter(None, hosts)]
    )


def local_url(settings: Settings, listener: socket.socket) -> str:
    """For commands on this machine. With TLS, it needs a name that the certificate has."""
    certificate = certificate_for(settings, listener)
    if certificate and not _leads_to(certificate.host, listener):
        log.warning(
            "Commands on this machine and the built-in agent call the hub %s, as its certificate does, but "
            "that name is not for the address that it listens on. If they cannot reach it, change --host or "
            "add the name to /etc/hosts.",
            certificate.host,
        )
    return _url_of(settings, certificate.host if certificate else _local_address(listener), listener)


def public_url(settings: Settings, listener: socket.socket, public_host: str) -> str:
    if settings.public_url:
        return settings.public_url
    certificate = certificate_for(settings, listener, public_host)
    return _url_of(settings, certificate.host if certificate else public_host, listener)


def _url_of(settings: Settings, host: str, listener: socket.socket) -> str:
    scheme, port = "https" if settings.tls_certificate else "http", listener.getsockname()[1]
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _local_address(listener: socket.socket) -> str:
    address: str = listener.getsockname()[0]
    return _LOOPBACK_OF.get(address, address)


def _leads_to(host: str, listener: socket.socket) -> bool:
    with suppress(OSError), socket.socket(listener.family) as probe:
        probe.bind((host, 0))  # Only this machine's own addresses can be bound.
        return listener.getsockname()[0] in (probe.getsockname()[0], *_LOOPBACK_OF)
    return False


def _application(services: Services, public_url: str | None, metrics: Metrics) -> FastAPI:
    application = FastAPI(openapi_url=None)
    application.state.public_url = public_url
    application.include_router(session_routes(services.database))
    application.include_router(single_sign_on_routes(services.database, services.secrets))
    application.include_router(graphql_routes(services))
    application.include_router(git_routes(services.database, services.projects))
    application.include_router(openlineage_routes(services.database))
    application.include_router(agent_routes(services.controller))
    application.include_router(export_routes(services.database))
    application.include_router(run_routes(services.controller))
    application.include_router(stream_routes(services.database, services.appender))
    application.add_api_route("/metrics", json_endpoint(metrics.answer))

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
