"""What every HTTP request goes through: an id, a count, an access line, and a mask on its failure."""

import logging
import re
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hub.monitoring import calls

log = logging.getLogger(__name__)

_GIVEN_ID = re.compile(r"[\w.-]{8,64}", re.ASCII)
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_PROTOCOLS = {"graphql": "graphql", "git": "git"}
# Machines ask for these all day.
_ROUTINE = ("/healthz", "/metrics", "/assets/", "/api/v1/agent/")
_ONLY_HTTPS = (b"strict-transport-security", b"max-age=31536000")
_STARTS = {"http.response.start": 200, "websocket.accept": 101, "websocket.http.response.start": 403}


@dataclass
class Observing:
    app: ASGIApp
    has_tls: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, status = Headers(scope=scope), 0
        given_id = headers.get("X-Request-Id", "")
        call = calls.Call("http", "", given_id if _GIVEN_ID.fullmatch(given_id) else None)
        added = [(b"x-request-id", call.id.encode())]
        # It binds all of a host's ports, and localhost has many that are not the hub's.
        if self.has_tls and headers.get("Host", "").partition(":")[0] != "localhost":
            added.append(_ONLY_HTTPS)

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] in _STARTS:
                status = message.get("status", _STARTS[message["type"]])
                message = {**message, "headers": [*message.get("headers", ()), *added]}
            await send(message)

        is_socket = scope["type"] == "websocket"
        calls.OPEN_CONNECTIONS["websocket"] += is_socket
        try:
            await self.app(scope, receive, send_marked)
        except Exception:
            failure = calls.masked_failure()
            calls.note_error(failure.code)
            if status or is_socket:
                raise  # The server logs it, and breaks the connection off.
            log.exception("A request failed.")
            answer = JSONResponse({"code": failure.code, "message": str(failure)}, 500)
            await answer(scope, receive, send_marked)
        finally:
            calls.OPEN_CONNECTIONS["websocket"] -= is_socket
            _end(call, scope, status)


def _end(call: calls.Call, scope: Scope, status: int) -> None:
    route, method = getattr(scope.get("route"), "path", None), scope.get("method")
    if scope["type"] == "websocket":
        call.protocol, call.operation = "websocket", route or "unknown"
    elif route and method in _METHODS:
        call.protocol = _PROTOCOLS.get(route.split("/")[1], "http")
        call.operation = call.operation or f"{method} {route}"
    else:
        call.operation = "unknown"
    if status >= 400 and call.outcome == "ok":
        call.outcome = "error" if status >= 500 else "refused"
    is_routine = call.outcome == "ok" and scope["path"].startswith(_ROUTINE)
    call.end(
        logging.DEBUG if is_routine else logging.INFO,
        method=method,
        # Never the query, which may hold a sign-in's code or what someone searched for.
        path=scope["path"][:200],
        status=status or None,
        client=scope["client"] and scope["client"][0],
    )
