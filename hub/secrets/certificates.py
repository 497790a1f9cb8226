"""The metastore's TLS identity.

The hub is its own certificate authority, and signs a certificate for its host names at each start. Clients
trust the authority, so their trust stores outlast a change of name.
"""

import secrets
import ssl
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from hub.errors import Conflict, Invalid
from hub.secrets.private_files import create_once, replace

_LIFETIME = timedelta(days=20 * 365)
_PEM = serialization.Encoding.PEM
_BEGIN = b"-----BEGIN CERTIFICATE-----"


class Identity:
    """It follows the authority's file, so a rotation needs no restart."""

    def __init__(self, host: str, authority_file: Path) -> None:
        self.host, self._file = host, authority_file
        self._load(authority_file.read_bytes())

    @property
    def authority(self) -> str:
        """In PEM: what clients must trust. During a rotation, that is two certificates."""
        self._follow()
        return "".join(
            one.public_bytes(_PEM).decode() for one in x509.load_pem_x509_certificates(self._stored)
        )

    @property
    def context(self) -> ssl.SSLContext:
        self._follow()
        return self._context

    def _follow(self) -> None:
        # What is loaded serves until the file can be used again.
        with suppress(OSError, Invalid):
            if (stored := self._file.read_bytes()) != self._stored:
                self._load(stored)

    def _load(self, stored: bytes) -> None:
        self._context = _context_for(self.host, stored, self._file)
        self._stored = stored


def identity_for(host: str, authority_file: Path) -> Identity:
    if not authority_file.exists():
        create_once(authority_file, _new_authority())
    return Identity(host, authority_file)


def add_authority(authority_file: Path) -> None:
    """Clients are given it from now on, while the old one goes on signing."""
    if len(present := _authorities_in(authority_file)) > 1:
        raise Conflict("A new authority has been added already. Once clients trust it, use --finish.")
    replace(authority_file, present[0] + _new_authority())


def retire_authority(authority_file: Path) -> None:
    if len(present := _authorities_in(authority_file)) < 2:
        raise Conflict("No new authority has been added. Run this without --finish first.")
    replace(authority_file, present[-1])


def _authorities_in(authority_file: Path) -> list[bytes]:
    """Each is a certificate and then its key. The first one signs."""
    return [_BEGIN + rest for rest in authority_file.read_bytes().split(_BEGIN)[1:]]


def _context_for(host: str, stored: bytes, authority_file: Path) -> ssl.SSLContext:
    try:
        authority, signer = (
            x509.load_pem_x509_certificate(stored),
            serialization.load_pem_private_key(stored, None),
        )
        names = [_name_of(name) for name in dict.fromkeys((host, "localhost", "127.0.0.1", "::1"))]
    except ValueError as error:
        raise Invalid(f"No certificate for {host} can be made from {authority_file}: {error}") from None
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = (
        _draft(authority.subject, _named("Weft metastore"), key)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
        .sign(signer, hashes.SHA256())
    )
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    with tempfile.NamedTemporaryFile(dir=authority_file.parent) as file:  # `ssl` reads only files.
        file.write(_in_pem(certificate, key))
        file.flush()
        context.load_cert_chain(file.name)
    return context


def _new_authority() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    only_signing = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    # A name of its own, so that a trust store can hold two.
    name = _named(f"Weft hub {secrets.token_hex(4)}")
    draft = _draft(name, name, key).add_extension(
        x509.BasicConstraints(ca=True, path_length=0), critical=True
    )
    return _in_pem(draft.add_extension(only_signing, critical=True).sign(key, hashes.SHA256()), key)


def _named(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])


def _draft(issuer: x509.Name, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    draft = x509.CertificateBuilder(
        issuer,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(days=1),
        now + _LIFETIME,
    )
    return draft.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _name_of(host: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ip_address(host))
    return x509.DNSName(host)


def _in_pem(certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> bytes:
    private = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(_PEM) + private
