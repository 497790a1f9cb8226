"""The metastore's TLS identity.

The hub is its own certificate authority, and signs a certificate for its host names at each start. Clients
trust the authority, so their trust stores outlast a change of name.
"""

import ssl
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from hub.errors import Invalid
from hub.secrets.private_files import create_once

_LIFETIME = timedelta(days=20 * 365)
_PEM = serialization.Encoding.PEM
_AUTHORITY = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Weft hub")])


@dataclass(frozen=True)
class Identity:
    host: str
    # In PEM: what clients must trust.
    authority: str
    context: ssl.SSLContext


def identity_for(host: str, authority_file: Path) -> Identity:
    if not authority_file.exists():
        create_once(authority_file, _new_authority())
    try:
        stored = authority_file.read_bytes()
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
        _draft(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Weft metastore")]), key)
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
    return Identity(host, authority.public_bytes(_PEM).decode(), context)


def _new_authority() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    only_signing = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    draft = _draft(_AUTHORITY, key).add_extension(
        x509.BasicConstraints(ca=True, path_length=0), critical=True
    )
    return _in_pem(draft.add_extension(only_signing, critical=True).sign(key, hashes.SHA256()), key)


def _draft(subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    draft = x509.CertificateBuilder(
        _AUTHORITY,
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
