"""The operator's certificate for HTTP. It is tried as a client would try it, at the start and on renewal."""

import asyncio
import logging
import ssl
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NoReturn

from cryptography import x509

from hub.authorities import trusting
from hub.errors import Invalid
from hub.settings import Settings

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1
# OpenSSL's codes for a host name and an address that the certificate does not have.
_OTHER_NAME = (62, 64)


class Certificate:
    def __init__(self, file: Path, key_file: Path, authority: Path | None, hosts: Sequence[str]) -> None:
        """`host` becomes the first of `hosts` that it is valid for, or else its own first name."""
        self._file, self._key_file, self._authority = file, key_file, authority
        self._seen = self._read()
        self._current, self.host, self.expires_at = self._load(hosts)
        # A listener keeps its first context, which hands each handshake to the current one.
        self.context = self._current
        self.context.sni_callback = lambda connection, *_: setattr(connection, "context", self._current)

    async def keep_renewed(self) -> None:
        complaint = ""
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                await asyncio.to_thread(self._renew)
                complaint = ""
            except Invalid as error:
                if complaint != str(error):
                    log.warning("The hub keeps its earlier certificate. %s", error)
                complaint = str(error)

    def _renew(self) -> None:
        if (found := self._read()) != self._seen:
            context, host, expires_at = self._load([self.host])
            if host != self.host:
                raise Invalid(f"{self._file} is not valid for {self.host}. To change names, restart the hub.")
            self._current, self.expires_at, self._seen = context, expires_at, found
            log.info("The hub took a new certificate, which expires at %s.", expires_at)

    def _read(self) -> tuple[bytes, bytes]:
        try:
            return self._file.read_bytes(), self._key_file.read_bytes()
        except OSError as error:
            raise Invalid(
                f"{error.filename} cannot be read: {error.strerror}. Check WEFT_TLS_CERTIFICATE and "
                "WEFT_TLS_KEY, and that the hub's OS user may read both files."
            ) from None

    def _load(self, hosts: Sequence[str]) -> tuple[ssl.SSLContext, str, datetime]:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            certificate = x509.load_pem_x509_certificate(self._read()[0])
            context.load_cert_chain(self._file, self._key_file, self._refuse_passphrase)
        except ValueError:
            raise Invalid(f"{self._file} holds no certificate in PEM. Check WEFT_TLS_CERTIFICATE.") from None
        except OSError:
            raise Invalid(
                f"{self._key_file} holds no usable key in PEM for {self._file}. Check WEFT_TLS_KEY."
            ) from None
        client = trusting(self._authority)
        for host in (*hosts, *_names_in(certificate)):
            try:
                _shake_hands(client, context, host)
                return context, host, certificate.not_valid_after_utc
            except ssl.SSLCertVerificationError as error:
                if error.verify_code not in _OTHER_NAME:
                    raise Invalid(
                        f"Clients would refuse {self._file}: {error.verify_message}. It must be in date, and "
                        "be followed by its chain. Name a private authority in WEFT_TLS_AUTHORITY."
                    ) from None
        raise Invalid(
            f"{self._file} is valid for none of {', '.join(hosts)}. Set WEFT_PUBLIC_HOST to a name among its "
            "subject alternative names."
        )

    def _refuse_passphrase(self) -> NoReturn:
        raise Invalid(f"{self._key_file} has a passphrase. Write a copy without one, with `openssl pkey`.")


def point_to_authority(settings: Settings) -> None:
    """So that commands on this machine and the built-in agent need no setting."""
    settings.tls_authority_link.unlink(missing_ok=True)
    if settings.tls_certificate and settings.tls_authority:
        with suppress(FileExistsError):  # Another hub on this home has just made it.
            settings.tls_authority_link.symlink_to(settings.tls_authority)


def _names_in(certificate: x509.Certificate) -> list[str]:
    with suppress(x509.ExtensionNotFound):
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        found = [*names.get_values_for_type(x509.DNSName), *names.get_values_for_type(x509.IPAddress)]
        return [str(name) for name in found if "*" not in str(name)]
    return []


def _shake_hands(client: ssl.SSLContext, server: ssl.SSLContext, host: str) -> None:
    """In memory, as far as the client's verdict."""
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    asking, answering = client.wrap_bio(back, there, server_hostname=host), server.wrap_bio(there, back, True)
    for side in (asking, answering) * 3:
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
