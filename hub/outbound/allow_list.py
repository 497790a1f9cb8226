"""Matches URLs against an admin's rules.

A rule names one host exactly. A wildcard would let whoever controls a name under it point the hub at any
address, the machine's own included.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from hub.errors import Forbidden, Invalid, quoted

_DEFAULT_PORTS = {"http": 80, "https": 443, "ssh": 22, "thrift": 9083}
# Narrower than the standard, so that no client's parser can read another host from the same text.
_URL = re.compile(
    r"(?P<scheme>[a-z]+)://(?P<host>[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::(?P<port>[0-9]{1,5}))?"
    r"(?P<path>/[^?#\\\x00-\x20]*)?(?P<query>\?[^#\\\x00-\x20]*)?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class _Address:
    origin: str
    path: str
    has_query: bool


def normalize_rule(rule: str) -> str:
    address = _parse(rule)
    if address.has_query:
        raise Invalid(
            f"The rule for {address.origin} has a query. Give a scheme, a host, and a path at most."
        )
    return address.origin + address.path


def require_allowed(url: str, rules: Iterable[str]) -> None:
    """Whoever sends the request must follow no redirect without asking again."""
    address = _parse(url)
    for rule in map(_parse, rules):
        if address.origin == rule.origin and f"{address.path}/".startswith(f"{rule.path}/"):
            return
    # A webhook's path is often its secret.
    raise Forbidden(f"The hub may not send that to {address.origin}. Allow it with `weft outbound allow`.")


def _parse(url: str) -> _Address:
    match = _URL.fullmatch(url)
    if (
        not match
        or match["scheme"].lower() not in _DEFAULT_PORTS
        or int(match["port"] or 1) not in range(1, 65536)
    ):
        raise Invalid(
            f"That is not a URL that the hub takes. Write SCHEME://HOST[:PORT][/PATH], with no user, "
            f"password, wildcard, space or fragment. The schemes are {', '.join(_DEFAULT_PORTS)}."
        )
    scheme, path = match["scheme"].lower(), (match["path"] or "").rstrip("/")
    origin = f"{scheme}://{match['host'].lower()}:{int(match['port'] or _DEFAULT_PORTS[scheme])}"
    if any(part.partition(";")[0] in (".", "..") for part in re.split(r"[/\\]", unquote(unquote(path)))):
        raise Invalid(
            f"The path of the URL at {quoted(origin)} has a '.' or '..' part. Write the path in full."
        )
    return _Address(origin, path, bool(match["query"]))
