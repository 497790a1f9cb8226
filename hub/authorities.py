"""Whom a client trusts to have signed the hub's certificate."""

import ssl
from pathlib import Path

import httpx

from hub.errors import Invalid


def trusting(authority: Path | None) -> ssl.SSLContext:
    """The certificates in that file, or else the public authorities."""
    if authority is None:
        return httpx.create_ssl_context()
    try:
        return ssl.create_default_context(cafile=authority)
    except OSError as error:
        cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise Invalid(
            f"{authority} cannot be used: {cause}. Set WEFT_TLS_AUTHORITY to a file of certificates in PEM."
        ) from None
