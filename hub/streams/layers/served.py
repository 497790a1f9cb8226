"""What a view holds at one moment, for those who read it without Spark. The caller asks the gate."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import select

from hub.entities.session import Transaction
from hub.streams.layers.tables import generations, segments, views
from hub.workflows.streams.view_plan import ViewPlan


@dataclass(frozen=True)
class Served:
    # Its physical dataset, which has its grants.
    id: UUID
    stream: str
    plan: ViewPlan
    # The Parquet files of its live segments. They never change, and stay for an hour once they are replaced.
    files: list[str]
    # It holds exactly the stream's batches up to this number.
    through: int
    # How far its batch view goes, and when that was swapped in.
    batch_through: int
    batch_at: datetime | None
    updated_at: datetime | None
    # Why its speed layer last failed on it, if it has not got on since.
    error: str | None


async def served(tx: Transaction, fabric_id: UUID, name: str) -> Served | None:
    """One statement, so that the plan and the files belong together."""
    is_served = (generations.c.view_id == views.c.id) & (generations.c.state == "served")
    is_live = (segments.c.generation_id == generations.c.id) & (segments.c.state == "live")
    rows = await tx.rows(
        select(views.c.id, views.c.stream, views.c.error, generations.c.plan)
        .add_columns(*segments.c["location", "files", "through", "is_batch", "since"])
        .select_from(views.join(generations, is_served).outerjoin(segments, is_live))
        .where(views.c.fabric_id == fabric_id, views.c.name == name.lower())
        .order_by(segments.c.through)
    )
    if not rows:
        return None
    first, last = rows[0], rows[-1]
    return Served(
        id=first.id,
        stream=first.stream,
        plan=ViewPlan(**first.plan),
        files=[f"{row.location}/{file}" for row in rows for file in row.files or ()],
        through=last.through or 0,
        batch_through=first.through if first.is_batch else 0,
        batch_at=first.since if first.is_batch else None,
        updated_at=last.since and max(row.since for row in rows),
        error=first.error,
    )
