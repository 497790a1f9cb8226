"""The two halves of a sign-in through the provider.

The provider sends the browser back to a page of the app, which posts what it brought. So both halves come
from the hub's own page, with a strict cookie, and the hub redirects nowhere.
"""

import hmac
import logging
import secrets as randomness
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Semaphore

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

from hub.catalog import single_sign_on
from hub.catalog.secrets import Secrets
from hub.db.database import Database
from hub.errors import HubError, TooSoon, Unauthenticated, quoted
from hub.http_basics import json_endpoint, parsed_body, require_own_page
from hub.outbound.openid import Attempt
from hub.web.sessions import is_secure, signed_in

log = logging.getLogger(__name__)

_CALLBACK = "/sso/callback"
_ATTEMPT_SECONDS = 15 * 60
_LARGEST = 2**15
_MOST_AT_ONCE = 32


class _Return(BaseModel):
    """The query that the provider sent the browser back with."""

    state: str = Field("", pattern=r"^[ -~]*$")
    code: str = ""
    iss: str | None = None
    error: str = ""
    error_description: str = ""


def single_sign_on_routes(database: Database, secrets: Secrets) -> APIRouter:
    places = Semaphore(_MOST_AT_ONCE)

    @contextmanager
    def taking_a_place() -> Iterator[None]:
        """Strangers can ask, and each one makes the hub call the provider."""
        if not places.acquire(blocking=False):
            raise TooSoon("Too many people are signing in at once. Try again in a moment.", 1)
        try:
            yield
        except HubError as error:
            log.info("A single sign-on was refused. %s", error)
            raise
        finally:
            places.release()

    async def start(request: Request) -> Response:
        require_own_page(request)
        with taking_a_place():
            settings, provider = await single_sign_on.provider(database, secrets)
            attempt = Attempt(randomness.token_hex(32), settings.issuer, _redirect_uri(request))
            url = await provider.sign_in_address(attempt, settings.scopes)
        response = JSONResponse({"url": url}, headers={"Cache-Control": "no-store"})
        _set_seed(request, response, attempt.derived("state"), attempt.seed, _ATTEMPT_SECONDS)
        return response

    async def finish(request: Request) -> Response:
        require_own_page(request)
        back = await parsed_body(request, _Return, _LARGEST)
        with taking_a_place():
            settings, provider = await single_sign_on.provider(database, secrets)
            seed = request.cookies.get(_cookie_name(request, back.state), "")
            attempt = Attempt(seed, settings.issuer, _redirect_uri(request))
            _require_code(back, attempt)
            claims = await provider.claims(attempt, back.code, with_user_info=settings.reads_user_info)
            response = signed_in(request, await single_sign_on.admit(database, settings, claims))
        _set_seed(request, response, back.state, "", 0)
        return response

    router = APIRouter(prefix="/api/v1/sso")
    router.add_api_route("/start", json_endpoint(start), methods=["POST"])
    router.add_api_route("/finish", json_endpoint(finish), methods=["POST"])
    return router


def _require_code(back: _Return, attempt: Attempt) -> None:
    if not (attempt.seed and hmac.compare_digest(back.state, attempt.derived("state"))):
        raise Unauthenticated("This sign-in was not begun in this browser, or took too long. Begin again.")
    if back.iss not in (None, attempt.issuer):
        raise Unauthenticated("The answer came from another provider than the hub's. Begin again.")
    if back.error or not back.code:
        cause = quoted(back.error_description or back.error or "no code", 300)
        raise Unauthenticated(f"The provider did not sign you in: {cause}. Try again, or ask its admin.")


def _redirect_uri(request: Request) -> str:
    """On the page's own origin, which has the cookie. Only the public URL tells of a proxy's path."""
    origin, public_url = request.headers["Origin"], request.app.state.public_url or ""
    return f"{public_url if public_url.startswith(f'{origin}/') else origin}{_CALLBACK}"


def _cookie_name(request: Request, state: str) -> str:
    """One for each attempt, so that tabs do not disturb each other. No other host can set a __Host- one."""
    return f"{'__Host-' if is_secure(request) else ''}weft_sso_{state[:12]}"


def _set_seed(request: Request, response: Response, state: str, seed: str, seconds: int) -> None:
    name = _cookie_name(request, state)
    response.set_cookie(name, seed, seconds, secure=is_secure(request), httponly=True, samesite="strict")
