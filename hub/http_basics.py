"""What the protocols over plain HTTP share."""

import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from hub.errors import HubError, Invalid, LimitExceeded

M = TypeVar("M", bound=BaseModel)

STATUSES = {
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "CONFLICT": 409,
    "LIMIT": 413,
    "UNAVAILABLE": 503,
}
_CHUNK = 2**18


async def inflated_body(request: Request, largest: int) -> AsyncIterator[bytes]:
    """Clients compress their larger requests, so the limit is on what they inflate to."""
    is_gzip = request.headers.get("Content-Encoding", "").endswith("gzip")
    inflater, size = zlib.decompressobj(wbits=31), 0
    async for received in request.stream():
        while received:
            try:
                chunk = inflater.decompress(received, _CHUNK) if is_gzip else received
            except zlib.error:
                raise Invalid("The request's body is not the gzip that its header announces.") from None
            received = inflater.unconsumed_tail if not inflater.eof else b""
            size += len(chunk)
            if size > largest:
                raise LimitExceeded(f"This request has at most {largest} bytes. Send it in parts.")
            yield chunk
    if is_gzip:
        yield inflater.flush()


async def parsed_body(request: Request, model: type[M], largest: int) -> M:
    with checking_json():
        return model.model_validate_json(b"".join([chunk async for chunk in inflated_body(request, largest)]))


@contextmanager
def checking_json() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:200] or "the body"
        raise Invalid(f"This is not the JSON that this path takes. {place}: {first['msg']}.") from None


def json_endpoint(handle: Callable[[Request], Awaitable[object]]) -> Callable[[Request], Awaitable[Response]]:
    """Its value as JSON, unless that is a response, or its failure as a code and a message."""

    async def endpoint(request: Request) -> Response:
        try:
            body, status = await handle(request), 200
        except ClientDisconnect:
            return Response(status_code=400)
        except HubError as error:
            body, status = {"code": error.code, "message": str(error)}, STATUSES.get(error.code, 400)
        if isinstance(body, Response):
            return body
        return Response(to_json(body) + b"\n", status, media_type="application/json")

    return endpoint
