"""A private certificate authority, as an operator might have."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
)


class Authority:
    def __init__(self, folder):
        self.file, self.certificate, self.key = (folder / f"{name}.pem" for name in ("ca", "hub", "key"))
        self._signer = ec.generate_private_key(ec.SECP256R1())
        signing = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        own = self._sign("Authority", self._signer, 30, x509.BasicConstraints(True, None), signing)
        self.file.write_bytes(own.public_bytes(Encoding.PEM))

    def issue(self, name="localhost", days=10, passphrase=None):
        key = ec.generate_private_key(ec.SECP256R1())
        issued = self._sign("Hub", key, days, x509.SubjectAlternativeName([x509.DNSName(name)]))
        locking = BestAvailableEncryption(passphrase) if passphrase else NoEncryption()
        self.key.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, locking))
        self.certificate.write_bytes(issued.public_bytes(Encoding.PEM))
        return issued

    def _sign(self, subject, key, days, *extensions):
        now, names = (
            datetime.now(UTC),
            (x509.Name.from_rfc4514_string(f"CN={n}") for n in ("Authority", subject)),
        )
        period = now - timedelta(2), now + timedelta(days)
        draft = x509.CertificateBuilder(*names, key.public_key(), x509.random_serial_number(), *period)
        for extension in extensions:
            draft = draft.add_extension(extension, critical=True)
        for identifier in (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._signer.public_key()),
        ):
            draft = draft.add_extension(identifier, critical=False)
        return draft.sign(self._signer, hashes.SHA256())
