"""GraphQL over a WebSocket, in both graphql-transport-ws and the older graphql-ws."""

import json
from typing import Any

from fastapi import WebSocket
from strawberry.exceptions import ConnectionRejectionError
from strawberry.fastapi import GraphQLRouter
from strawberry.types.unset import UNSET

from hub.access import tokens
from hub.errors import HubError
from hub.graphql import limits
from hub.graphql.context import Context
from hub.http_basics import is_from_own_page


class WebSocketView(GraphQLRouter[Context, None]):
    """Only Strawberry's handling of the two protocols is used. Its routes are not mounted."""

    async def on_ws_connect(self, context: Context) -> Any:
        """A browser cannot set a WebSocket's headers, so the token may come in the first message."""
        given = {name.lower(): value for name, value in (context.connection_params or {}).items()}
        try:
            token = tokens.from_header(str(given.get("authorization") or ""))
            context.session = await tokens.sign_in(context.services.database, token or context.header_token)
        except HubError as error:
            raise ConnectionRejectionError(
                {"message": str(error), "extensions": {"code": error.code}}
            ) from None
        return UNSET

    def is_websocket_origin_allowed(self, request: WebSocket, origin: str) -> bool:
        return is_from_own_page(request)

    def decode_json(self, data: str | bytes) -> object:
        try:
            message = limits.read_json(data)
        except HubError as error:
            raise json.JSONDecodeError(str(error), "", 0) from None
        if not isinstance(message, dict):
            raise json.JSONDecodeError("A message is a JSON object.", "", 0)
        return message
