"""Secrets: written through the API, and read only by the features that use them."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from hub.access import gate
from hub.access.gate import Privilege
from hub.catalog import entities as catalog
from hub.catalog.tables import secret_values
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Session, Transaction
from hub.entities.store import HUB_ID, Entity
from hub.errors import Invalid, LimitExceeded, Unavailable
from hub.secrets.cipher import Cipher, create_key, wrong_key

LARGEST = 64 * 2**10


class Rotation(NamedTuple):
    key_id: str
    values: int


@dataclass(frozen=True)
class Secrets:
    key_file: Path

    async def set(self, tx: Transaction, name: str, value: str, *, replace: bool = True) -> Entity:
        """Makes the secret or replaces its value. The old value is gone for good."""
        if not value:
            raise Invalid("A secret cannot be empty. Give its value.")
        if len(value.encode()) > LARGEST:
            raise LimitExceeded(f"A secret has at most {LARGEST} bytes. Store a shorter one.")
        old = await catalog.find(tx, Kind.SECRET, name) if replace else None
        secret = old or await catalog.create(tx, Kind.SECRET, name)
        await gate.require(tx, Privilege.WRITE, secret)
        await store.lock(tx, secret.id)
        await self.seal(tx, secret.id, value)
        tx.record("secret_set", secret.id)
        return secret

    async def use(self, tx: Transaction, name: str) -> str:
        """The value, for the hub to act with on the caller's behalf. No protocol may return it."""
        secret = await catalog.require_named(tx, Kind.SECRET, name)
        await gate.require(tx, Privilege.USE, secret)
        return await self.reveal(tx, secret)

    async def reveal(self, tx: Transaction, secret: Entity) -> str:
        """The gate is not asked: for a data source, whoever saved it had `use`."""
        return await self.unseal(tx, secret.id)

    async def seal(self, tx: Transaction, value_id: UUID, value: str) -> None:
        # So that a rotation either finds this value or has put its key in the file.
        await store.lock(tx, HUB_ID, shared=True)
        await _store(tx, await self._cipher(tx), value_id, value)

    async def unseal(self, tx: Transaction, value_id: UUID) -> str:
        async def read() -> str:
            sealed = await tx.value(select(secret_values.c.sealed).where(secret_values.c.id == value_id))
            if sealed is None:
                raise Invalid("A secret's value or a webhook's URL was lost with its key. Set it again.")
            return (await asyncio.to_thread(Cipher, self.key_file)).unseal(sealed, value_id.bytes)

        # A whole rotation may have come between reading the value and reading the keys.
        with suppress(Unavailable):
            return await read()
        return await read()

    async def rotate(self, session: Session, *, forget_old: bool) -> Rotation:
        """The new key is on disk before any value needs it, and an old one goes only once none does.

        So every value can be read at every moment, wherever this is killed.
        """
        async with session.write() as tx:
            await store.lock(tx, HUB_ID)
            cipher = await asyncio.to_thread((await self._cipher(tx)).with_new_key)
            value_ids = await tx.values(select(secret_values.c.id).with_for_update())
            for value_id in value_ids:
                sealed = await tx.value(select(secret_values.c.sealed).filter_by(id=value_id))
                await _store(tx, cipher, value_id, cipher.unseal(sealed, value_id.bytes))
            tx.record("key_rotated", HUB_ID, {"key": cipher.key_id, "values": len(value_ids)})
        if forget_old:
            async with session.write() as tx:
                await store.lock(tx, HUB_ID)
                latest = await self._cipher(tx)
                in_use = await tx.values(select(secret_values.c.key_id).distinct())
                await asyncio.to_thread(latest.keep_only, {latest.key_id, *in_use})
        return Rotation(cipher.key_id, len(value_ids))

    async def _cipher(self, tx: Transaction) -> Cipher:
        """A key is made for the first secret only: a second key would hide that the first was lost."""
        key_in_use = await tx.value(select(secret_values.c.key_id).limit(1))
        if key_in_use is None:
            await asyncio.to_thread(create_key, self.key_file)
        cipher = await asyncio.to_thread(Cipher, self.key_file)
        if key_in_use not in (None, *cipher.key_ids):
            raise wrong_key(self.key_file)
        return cipher


async def _store(tx: Transaction, cipher: Cipher, value_id: UUID, value: str) -> None:
    values = {"key_id": cipher.key_id, "sealed": cipher.seal(value, value_id.bytes)}
    statement = insert(secret_values).values(id=value_id, **values)
    await tx.run(statement.on_conflict_do_update(secret_values.primary_key, set_=values))
