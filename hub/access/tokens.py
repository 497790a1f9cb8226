"""Tokens: random secrets that stand for a user. Only their digests are stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import bindparam, func, insert, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.access.tables import tokens
from hub.db.database import Database
from hub.db.metadata import AnyRow
from hub.entities.session import THE_HUB, Caller, Session, Transaction
from hub.entities.store import Entity
from hub.entities.tables import entities
from hub.errors import Invalid, Unauthenticated

PREFIX = "weft_"
_LONGEST_LABEL = 200

_holders = entities.alias("holders")
_WORKING = (
    select(tokens.c.id, tokens.c.user_id, _holders.c.name)
    .join(_holders, _holders.c.id == tokens.c.user_id)
    .where(tokens.c.revoked_at.is_(None), _holders.c.deleted_at.is_(None))
    .where(tokens.c.expires_at.is_(None) | (tokens.c.expires_at > func.now()))
)
_BY_DIGEST = _WORKING.where(tokens.c.digest == bindparam("digest"))
_BY_ID = _WORKING.where(tokens.c.id == bindparam("token_id"))
_NOT_WORKING = "The token is wrong, expired or revoked. Ask an admin for a new one."


@dataclass(frozen=True)
class Token:
    id: UUID
    user_id: UUID
    label: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None

    @classmethod
    def of(cls, row: AnyRow) -> "Token":
        return cls(row.id, row.user_id, row.label, row.created_at, row.expires_at, row.revoked_at)


async def sign_in(database: Database, secret: str | None) -> Session:
    if not secret:
        raise Unauthenticated(
            "No token was sent. Send one as `Authorization: Bearer TOKEN`, or as Git's password. "
            "The first is in admin.token in the hub's home."
        )
    async with Session(database, THE_HUB).read() as tx:
        row = await tx.row(_BY_DIGEST, {"digest": _digest(secret)})
    if row is None:
        raise Unauthenticated(_NOT_WORKING)
    return Session(database, Caller(row.user_id, row.name, row.id))


async def require_still_signed_in(session: Session) -> None:
    """For connections that outlive one request."""
    if session.caller.token_id:
        async with session.read() as tx:
            if not await tx.row(_BY_ID, {"token_id": session.caller.token_id}):
                raise Unauthenticated(_NOT_WORKING)


async def create(
    tx: Transaction, user: Entity, label: str | None, expires_at: datetime | None
) -> tuple[Token, str]:
    # A token carries all of its user's rights, so `admin` on the user alone is not enough.
    await gate.require_on_hub(tx, Privilege.ADMIN)
    if expires_at and expires_at <= datetime.now(UTC):
        raise Invalid(f"The token would have expired already, at {expires_at}. Give a time in the future.")
    if label and len(label) > _LONGEST_LABEL:
        raise Invalid(f"A token's label has at most {_LONGEST_LABEL} characters. Shorten it.")
    return await issue(tx, user.id, label, expires_at)


async def issue(
    tx: Transaction, user_id: UUID, label: str | None, expires_at: datetime | None = None
) -> tuple[Token, str]:
    """A new token and its secret, without asking the gate."""
    # Hexadecimal passes unchanged through URLs and Hadoop's group lists.
    secret = PREFIX + secrets.token_hex(24)
    values = {"id": uuid4(), "user_id": user_id, "label": label, "expires_at": expires_at}
    (row,) = await tx.rows(insert(tokens).returning(tokens), values | {"digest": _digest(secret)})
    expiry = expires_at and expires_at.isoformat()
    tx.record("token_created", user_id, {"token": str(row.id), "label": label, "expiresAt": expiry})
    return Token.of(row), secret


async def was_issued(tx: Transaction, secret: str) -> bool:
    return bool(await tx.value(select(tokens.c.id).where(tokens.c.digest == _digest(secret))))


def _digest(secret: str) -> bytes:
    # 192 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).digest()
