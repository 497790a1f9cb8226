"""HTTP while a hub stops: it says so to balancers and clients, and knows which requests are in hand."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


@dataclass
class Drain:
    has_begun: bool = False
    in_hand: set[asyncio.Task[Any] | None] = field(default_factory=set)


class Draining:
    def __init__(self, app: ASGIApp, drain: Drain) -> None:
        self._app, self._drain = app, drain

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        drain, task = self._drain, asyncio.current_task()

        async def send_last(message: Message) -> None:
            if drain.has_begun and message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"connection", b"close")]
            await send(message)

        is_unhealthy = drain.has_begun and scope["path"] == "/healthz"
        app = PlainTextResponse("The hub is stopping.\n", 503) if is_unhealthy else self._app
        drain.in_hand.add(task)
        try:
            await app(scope, receive, send_last)
        finally:
            drain.in_hand.discard(task)
