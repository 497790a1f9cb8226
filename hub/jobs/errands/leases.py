"""An errand's lease, and its log."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import func, select, update

from hub.db.metadata import AnyRow, among
from hub.entities.session import Transaction
from hub.jobs import task_tokens
from hub.jobs.agents import Agent
from hub.jobs.errands.tables import errands
from hub.workflows.instructions import LogPiece, Renewal

# Its end is kept, since that is where a failure shows.
LONGEST_LOG = 100_000
_E = errands.c


async def hold(tx: Transaction, lease: UUID) -> AnyRow | None:
    """The errand, locked, if the lease is one's and has not ended."""
    return await tx.row(select(errands).filter_by(lease=lease, ended_at=None).with_for_update(key_share=True))


async def renew(tx: Transaction, agent: Agent, renewal: Renewal, until: datetime) -> list[UUID]:
    """The leases that go on."""
    own = update(errands).filter_by(instance=renewal.instance, agent_id=agent.id, ended_at=None)
    renewed = own.where(among(_E.lease, renewal.leases)).values(
        expires_at=func.greatest(_E.expires_at, until)
    )
    rows = await tx.rows(renewed.returning(_E.lease, _E.token_id, _E.must_stop))
    await task_tokens.prolong(tx, [row.token_id for row in rows], until)
    return [row.lease for row in rows if not row.must_stop]


async def add_log(tx: Transaction, errand: AnyRow, piece: LogPiece) -> None:
    if piece.text and piece.number >= errand.log_pieces:
        log = (errand.log + task_tokens.masked(piece.text))[-LONGEST_LOG:]
        await tx.run(update(errands).filter_by(id=errand.id).values(log=log, log_pieces=piece.number + 1))
