"""AES-256-GCM under the key in the hub's home."""

import hashlib
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from hub.errors import Unavailable
from hub.secrets.private_files import create_once

_NONCE_BYTES = 12


class Cipher:
    def __init__(self, key_file: Path) -> None:
        try:
            key = bytes.fromhex(key_file.read_text())
            self._aes = AESGCM(key)
        except (OSError, ValueError):
            raise wrong_key(key_file) from None
        self._key_file = key_file
        self.key_id = hashlib.sha256(key).hexdigest()[:16]

    def seal(self, text: str, owner: bytes) -> bytes:
        """Bound to `owner`, so that one secret's bytes cannot be passed off as another's."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, text.encode(), owner)

    def unseal(self, sealed: bytes, owner: bytes) -> str:
        try:
            return self._aes.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], owner).decode()
        except InvalidTag:
            raise wrong_key(self._key_file) from None


def create_key(key_file: Path) -> None:
    create_once(key_file, f"{AESGCM.generate_key(256).hex()}\n".encode())


def wrong_key(key_file: Path) -> Unavailable:
    return Unavailable(
        f"{key_file} is missing, or is not the key of this database's secrets. Restore that file."
    )
