"""A field for the certificates that the hub trusts when it calls some server."""

import ssl
from typing import Annotated

from pydantic import AfterValidator


def _certificates(text: str) -> str:
    if "PRIVATE KEY" in text:
        raise ValueError("leave out the private key, since history is kept for good")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (ssl.SSLError, TypeError):
        raise ValueError("give certificates in PEM") from None
    return text


Authority = Annotated[str, AfterValidator(_certificates)]
