"""Secrets: written through the API, and read only by the features that use them."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog import entities as catalog
from hub.catalog.tables import secret_values
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.errors import Invalid, LimitExceeded
from hub.secrets.cipher import Cipher, create_key, wrong_key

LARGEST = 64 * 2**10


@dataclass(frozen=True)
class Secrets:
    key_file: Path

    async def set(self, tx: Transaction, name: str, value: str) -> Entity:
        """Makes the secret or replaces its value. The old value is gone for good."""
        if not value:
            raise Invalid("A secret cannot be empty. Give its value.")
        if len(value.encode()) > LARGEST:
            raise LimitExceeded(f"A secret has at most {LARGEST} bytes. Store a shorter one.")
        secret = await catalog.find(tx, Kind.SECRET, name) or await catalog.create(tx, Kind.SECRET, name)
        await gate.require(tx, Privilege.WRITE, secret)
        await store.lock(tx, secret.id)
        cipher = await self._cipher(tx)
        values = {"key_id": cipher.key_id, "sealed": cipher.seal(value, secret.id.bytes)}
        statement = insert(secret_values).values(id=secret.id, **values)
        await tx.run(statement.on_conflict_do_update(secret_values.primary_key, set_=values))
        tx.record("secret_set", secret.id)
        return secret

    async def use(self, tx: Transaction, name: str) -> str:
        """The value, for the hub to act with on the caller's behalf. No protocol may return it."""
        secret = await catalog.require_named(tx, Kind.SECRET, name)
        await gate.require(tx, Privilege.USE, secret)
        return await self.reveal(tx, secret)

    async def reveal(self, tx: Transaction, secret: Entity) -> str:
        """The gate is not asked: for a data source, whoever saved it had `use`."""
        sealed = await tx.value(select(secret_values.c.sealed).where(secret_values.c.id == secret.id))
        return (await self._cipher(tx)).unseal(sealed, secret.id.bytes)

    async def _cipher(self, tx: Transaction) -> Cipher:
        """A key is made for the first secret only: a second key would hide that the first was lost."""
        key_in_use = await tx.value(select(secret_values.c.key_id).limit(1))
        if key_in_use is None:
            await asyncio.to_thread(create_key, self.key_file)
        cipher = await asyncio.to_thread(Cipher, self.key_file)
        if key_in_use not in (None, cipher.key_id):
            raise wrong_key(self.key_file)
        return cipher
