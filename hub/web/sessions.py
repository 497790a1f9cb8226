"""A browser's sign-in. It is outside GraphQL, since only a header sets a cookie that no script reads."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict
from starlette.responses import JSONResponse, Response

from hub.access import browsers, local_peer
from hub.catalog import single_sign_on
from hub.db.database import Database
from hub.errors import Invalid, Unauthenticated
from hub.http_basics import cookie_name, json_endpoint, parsed_body, require_own_page, sign_in

_LARGEST = 2**14


class _Proof(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: str | None = None
    password: str | None = None
    token: str | None = None
    link: str | None = None


def session_routes(database: Database) -> APIRouter:
    async def show(request: Request) -> Response:
        try:
            user_name = (await sign_in(database, request)).caller.name
        except Unauthenticated:
            user_name = None
        label = await single_sign_on.label(database)
        return _answer(user_name, **({"provider": label} if label else {}))

    async def begin(request: Request) -> Response:
        # Or another site could sign this browser in as a user of its choosing.
        require_own_page(request)
        address = request.client.host if request.client else ""
        match await parsed_body(request, _Proof, _LARGEST):
            case _Proof(user=str(user), password=str(password), token=None, link=None):
                begun = await browsers.by_password(database, user.strip(), password, address)
            case _Proof(user=None, password=None, token=str(token), link=None) if token.strip():
                begun = await browsers.by_token(database, token.strip(), address)
            case _Proof(user=None, password=None, token=None, link=str(code)):
                begun = await browsers.by_link(database, code, lambda: _is_own_user(request))
            case _:
                raise Invalid("Send a user with a password, or a token, or a link.")
        return signed_in(request, begun)

    async def end(request: Request) -> Response:
        require_own_page(request)
        with suppress(Unauthenticated):
            await browsers.sign_out(await sign_in(database, request))
        response = _answer(None)
        response.delete_cookie(cookie_name(request), httponly=True, samesite="strict")
        return response

    router = APIRouter(prefix="/api/v1/session")
    for method, handle in (("GET", show), ("POST", begin), ("DELETE", end)):
        router.add_api_route("", json_endpoint(handle), methods=[method])
    return router


def is_secure(request: Request) -> bool:
    """By the page's own word, since a proxy may have ended TLS."""
    return request.headers["Origin"].startswith("https:")


def signed_in(request: Request, begun: browsers.SignIn) -> Response:
    response = _answer(begun.user_name)
    seconds = int((begun.expires_at - datetime.now(UTC)).total_seconds())
    response.set_cookie(
        cookie_name(request),
        begun.secret,
        seconds,
        secure=is_secure(request),
        httponly=True,
        samesite="strict",
    )
    return response


def _answer(user_name: str | None, **more: str) -> Response:
    return JSONResponse({"user": user_name} | more, headers={"Cache-Control": "no-store"})


async def _is_own_user(request: Request) -> bool:
    if not request.client or {"forwarded", "x-forwarded-for"} & set(request.headers):
        return False
    return await asyncio.to_thread(local_peer.is_own_user, request.client, request.scope["server"])
