"""AES-256-GCM under the keys in the hub's home, one a line. The first seals, and any of them opens."""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from hub.errors import Unavailable
from hub.secrets.private_files import create_once, replace

_NONCE_BYTES = 12


class Cipher:
    def __init__(self, key_file: Path) -> None:
        try:
            self._keys = [bytes.fromhex(line) for line in key_file.read_text().split()]
            self._sealer, *self._earlier = map(AESGCM, self._keys)
        except (OSError, ValueError):
            raise wrong_key(key_file) from None
        self._key_file = key_file
        self.key_ids = [hashlib.sha256(key).hexdigest()[:16] for key in self._keys]
        self.key_id = self.key_ids[0]

    def seal(self, text: str, owner: bytes) -> bytes:
        """Bound to `owner`, so that one secret's bytes cannot be passed off as another's."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._sealer.encrypt(nonce, text.encode(), owner)

    def unseal(self, sealed: bytes, owner: bytes) -> str:
        for aes in (self._sealer, *self._earlier):
            with suppress(InvalidTag):
                return aes.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], owner).decode()
        raise wrong_key(self._key_file)

    def with_new_key(self) -> "Cipher":
        replace(self._key_file, _as_lines([AESGCM.generate_key(256), *self._keys]))
        return Cipher(self._key_file)

    def keep_only(self, key_ids: Collection[str]) -> None:
        kept = [key for key, key_id in zip(self._keys, self.key_ids, strict=True) if key_id in key_ids]
        replace(self._key_file, _as_lines(kept))


def create_key(key_file: Path) -> None:
    create_once(key_file, _as_lines([AESGCM.generate_key(256)]))


def _as_lines(keys: list[bytes]) -> bytes:
    return "".join(f"{key.hex()}\n" for key in keys).encode()


def wrong_key(key_file: Path) -> Unavailable:
    return Unavailable(
        f"{key_file} is missing, or is not the key of this database's secrets. Restore that file."
    )
