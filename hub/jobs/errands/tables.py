from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Identity,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    Uuid,
    func,
    select,
    text,
)

from hub.db.metadata import DOCUMENT, MOMENT, AnySelect, metadata
from hub.workflows.notebooks import CELL

errands = Table(
    "errands",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("fabric_id", Uuid, nullable=False),
    Column("user_id", Uuid, nullable=False),
    Column("kind", Text, nullable=False),
    # Its details are dropped when it ends, since they may hold a signed address.
    Column("work", DOCUMENT, nullable=False),
    Column("parameters", DOCUMENT, nullable=False),
    Column("database", Text),
    Column("cluster", Text),
    Column("timeout_seconds", Float),
    # Null for any agent of the fabric.
    Column("agent_ids", ARRAY(Uuid)),
    Column("is_code", Boolean, nullable=False),
    # Whether it may run code on an agent that shares the hub's OS user.
    Column("is_vouched", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("queued_at", MOMENT, nullable=False, server_default=func.clock_timestamp()),
    # These are set when an agent takes it.
    Column("started_at", MOMENT),
    Column("lease", Uuid, unique=True),
    Column("agent_id", Uuid),
    Column("instance", Uuid),
    Column("token_id", Uuid),
    Column("expires_at", MOMENT),
    Column("may_run_code", Boolean, nullable=False, server_default="false"),
    # For the token of its Spark. Above 0 unless it may run code.
    Column("least_trust", SmallInteger, nullable=False, server_default="0"),
    Column("must_stop", Boolean, nullable=False, server_default="false"),
    Column("log", Text, nullable=False, server_default=""),
    Column("log_pieces", Integer, nullable=False, server_default="0"),
    Column("result_size", BigInteger, nullable=False, server_default="0"),
    Column("answer", DOCUMENT),
    Column("error", Text),
    Column("error_code", Text),
    Column("ended_at", MOMENT),
    Index("errands_of_user", "user_id", "id"),
    Index("errands_open", "status", "id", postgresql_where=text("ended_at IS NULL")),
)

# A query's result, as JSON arrays of rows.
pages = Table(
    "errand_pages",
    metadata,
    Column("errand_id", ForeignKey("errands.id", ondelete="CASCADE"), primary_key=True),
    Column("first_row", Integer, primary_key=True),
    Column("rows", Text, nullable=False),
)


def open_cells_of(kernel_id: int) -> AnySelect:
    """In the order in which they run."""
    cells = select(errands).filter_by(kind=CELL, ended_at=None).order_by(errands.c.id)
    return cells.where(errands.c.work["details"]["kernel"].as_string() == str(kernel_id))
