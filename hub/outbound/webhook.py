"""Posts JSON to a URL, which no error or log repeats: it is often the webhook's only secret."""

import asyncio
import ssl
from functools import cache
from typing import Any

import httpx

from hub.errors import Invalid, Unavailable

_ANSWER_SECONDS = 15
_LONGEST_URL = 2000


def check_url(url: str) -> None:
    is_web = url.lower().startswith(("http://", "https://"))
    if not (is_web and len(url) <= _LONGEST_URL and url.isascii() and url.isprintable()):
        raise Invalid(
            f"A webhook is an http or https URL of at most {_LONGEST_URL} ASCII characters. Give one."
        )
    try:
        httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        raise Invalid("The webhook's host is no valid name or address. Check it.") from None


def origin_of(url: str) -> str:
    """Without the path, query and password, any of which may be its secret."""
    parsed = httpx.URL(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


async def post(url: str, document: Any) -> None:
    """Raises Unavailable unless the answer is 2xx. Its body is never read."""
    request = httpx.Request("POST", url, json=document, headers={"User-Agent": "Weft"})
    tls = await asyncio.to_thread(_tls)
    try:
        # Unlike a client, a transport follows no redirect and logs no URL.
        async with asyncio.timeout(_ANSWER_SECONDS), httpx.AsyncHTTPTransport(verify=tls) as transport:
            status = (await transport.handle_async_request(request)).status_code
    except TimeoutError:
        raise Unavailable(f"The webhook did not answer in {_ANSWER_SECONDS} seconds.") from None
    except httpx.ConnectError as error:
        raise Unavailable(f"The hub cannot connect to the webhook: {error}.") from None
    except (httpx.TransportError, OSError):
        raise Unavailable("The webhook closed the connection, or did not answer in HTTP.") from None
    if httpx.codes.is_redirect(status):
        raise Unavailable(
            f"The webhook answered {status}, and the hub follows no redirect. Use the final URL."
        )
    if not httpx.codes.is_success(status):
        raise Unavailable(f"The webhook answered {status}.")


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
