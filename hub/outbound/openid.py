"""The client's side of OpenID Connect's code flow.

Nothing is kept between sign-ins, so a provider's new keys and addresses count at once, on every hub.
"""

import asyncio
import hmac
import json
import ssl
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any
from urllib.parse import quote_plus

import httpx
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import AfterValidator, BaseModel, ValidationError

from hub.errors import Unauthenticated, Unavailable, quoted
from hub.outbound import allow_list

Claims = dict[str, Any]

_ANSWER_SECONDS = 10
_LARGEST_ANSWER = 2**20
_CLOCK_SKEW_SECONDS = 60
_LONGEST_SUBJECT = 255
# Never `none`, nor an HMAC, whose key an attacker could take to be the provider's public one.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]


def safe_address(url: str) -> str:
    try:
        address = httpx.URL(url)
        is_local = address.scheme == "http" and address.host in ("localhost", "127.0.0.1", "::1")
    except httpx.InvalidURL:
        raise ValueError("give a URL") from None
    if not (is_local or (address.scheme == "https" and address.host)):
        raise ValueError("it must begin with https://, unless it is on loopback")
    return url


def is_subject(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_SUBJECT and text.isprintable()


_Address = Annotated[str, AfterValidator(safe_address)]


class _Discovered(BaseModel):
    issuer: str
    authorization_endpoint: _Address
    token_endpoint: _Address
    jwks_uri: _Address
    userinfo_endpoint: _Address | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


@dataclass(frozen=True)
class Attempt:
    """One sign-in. Its three values follow from a secret that only its browser holds."""

    seed: str = field(repr=False)
    issuer: str
    redirect_uri: str

    def derived(self, purpose: str) -> str:
        return hmac.new(self.seed.encode(), f"{purpose} {self.issuer}".encode(), sha256).hexdigest()


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str | None = field(repr=False)
    authority: str | None
    allowed: Sequence[str]

    async def sign_in_address(self, attempt: Attempt, scopes: Sequence[str]) -> str:
        challenge = sha256(attempt.derived("verifier").encode()).digest()
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": attempt.redirect_uri,
            "scope": " ".join(dict.fromkeys(("openid", *scopes))),
            "state": attempt.derived("state"),
            "nonce": attempt.derived("nonce"),
            "code_challenge": urlsafe_b64encode(challenge).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return str(httpx.URL((await self._discover()).authorization_endpoint).copy_merge_params(query))

    async def claims(self, attempt: Attempt, code: str, *, with_user_info: bool) -> Claims:
        found = await self._discover()
        granted = await self._redeem(found, attempt, code)
        keys = await self._ask("its keys", found.jwks_uri)
        claims = self._verified(str(granted.get("id_token")), keys, attempt)
        if not with_user_info:
            return claims
        access_token = str(granted.get("access_token"))
        if not (found.userinfo_endpoint and access_token.isascii() and access_token.isprintable()):
            raise Unavailable("The provider offers no user info. An admin must turn readsUserInfo off.")
        more = await self._ask("the user info", found.userinfo_endpoint, f"Bearer {access_token}")
        if more.get("sub") != claims["sub"]:
            raise Unauthenticated("The provider's user info is about someone else. Tell an admin.")
        return more | claims

    async def _discover(self) -> _Discovered:
        url = f"{self.issuer.rstrip('/')}/.well-known/openid-configuration"
        try:
            found = _Discovered.model_validate(await self._ask("its configuration", url))
        except ValidationError as error:
            first = error.errors()[0]
            raise Unavailable(
                f"The provider's configuration cannot be used. {first['loc'][0]}: {first['msg']}."
            ) from None
        if found.issuer != self.issuer:
            raise Unavailable(
                f"The provider calls itself {quoted(found.issuer)}. An admin must give exactly that issuer."
            )
        return found

    async def _redeem(self, found: _Discovered, attempt: Attempt, code: str) -> Claims:
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": attempt.redirect_uri,
            "code_verifier": attempt.derived("verifier"),
        }
        authorization = None
        if self.client_secret is None:
            form["client_id"] = self.client_id
        elif "client_secret_basic" in found.token_endpoint_auth_methods_supported:
            pair = f"{quote_plus(self.client_id)}:{quote_plus(self.client_secret)}"
            authorization = f"Basic {b64encode(pair.encode()).decode()}"
        else:
            form |= {"client_id": self.client_id, "client_secret": self.client_secret}
        return await self._ask("an ID token", found.token_endpoint, authorization, form)

    def _verified(self, id_token: str, keys: Any, attempt: Attempt) -> Claims:
        expected = jwt.JWTClaimsRegistry(
            leeway=_CLOCK_SKEW_SECONDS,
            iss={"essential": True, "value": self.issuer},
            aud={"essential": True, "value": self.client_id},
            azp={"value": self.client_id},
            nonce={"essential": True, "value": attempt.derived("nonce")},
            sub={"essential": True},
            exp={"essential": True},
            iat={"essential": True},
        )
        # Providers add headers of their own.
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        try:
            claims = jwt.decode(id_token, KeySet.import_key_set(keys), registry=registry).claims
            expected.validate(claims)
        except (JoseError, ValueError, TypeError, KeyError) as error:
            cause = quoted(str(error).rstrip(": ")) if isinstance(error, JoseError) else "it is malformed"
            raise Unauthenticated(
                f"The provider's ID token is not valid: {cause}. Try again, or tell an admin."
            ) from None
        if not is_subject(claims["sub"]):
            raise Unauthenticated("The subject of the provider's ID token is malformed. Tell an admin.")
        return claims

    async def _ask(
        self, what: str, url: str, authorization: str | None = None, form: dict[str, str] | None = None
    ) -> Claims:
        allow_list.require_allowed(url, self.allowed)
        headers = {"Accept": "application/json", "User-Agent": "Weft"}
        headers |= {"Authorization": authorization} if authorization else {}
        try:
            request = httpx.Request("POST" if form else "GET", url, data=form, headers=headers)
            status, body = await self._send(request)
        except (httpx.TransportError, httpx.InvalidURL, OSError) as error:
            cause = str(error) if isinstance(error, httpx.ConnectError) else "no answer in time, or not HTTP"
            raise Unavailable(f"The hub cannot ask the provider for {what}: {cause}. Try again.") from None
        try:
            answer = json.loads(body) if len(body) <= _LARGEST_ANSWER else None
        except (ValueError, RecursionError):
            answer = None
        if isinstance(answer, dict) and status == httpx.codes.OK:
            return answer
        if isinstance(answer, dict) and form and "error" in answer:
            # Not its description, which may quote what was sent.
            raise Unauthenticated(
                f"The provider refused the hub {what}: {quoted(str(answer['error']), 40)}. Try again, or "
                "have an admin check the client's id and secret."
            )
        raise Unavailable(
            f"The provider did not give {what} as JSON of at most 1 MiB, and its status was {status}. "
            "The hub follows no redirect. Have an admin check the issuer."
        )

    async def _send(self, request: httpx.Request) -> tuple[int, bytes]:
        tls, body = await asyncio.to_thread(_tls, self.authority), b""
        # Unlike a client, a transport follows no redirect and logs no URL.
        async with asyncio.timeout(_ANSWER_SECONDS), httpx.AsyncHTTPTransport(verify=tls) as transport:
            response = await transport.handle_async_request(request)
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > _LARGEST_ANSWER:
                    break
        return response.status_code, body


@lru_cache(1)
def _tls(authority: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=authority)
