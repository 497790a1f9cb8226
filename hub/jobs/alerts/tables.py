from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Identity,
    Index,
    Integer,
    Table,
    Text,
    Uuid,
    func,
    text,
)

from hub.db.metadata import MOMENT, metadata

# Rows, since an aspect would put a webhook's URL in the facts for good.
subscriptions = Table(
    "alert_subscriptions",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    # A job or a schedule.
    Column("subject_id", Uuid, nullable=False, index=True),
    Column("user_id", Uuid, nullable=False, index=True),
    Column("trigger", Text, nullable=False),
    Column("fabric_id", Uuid),
    Column("late_after_seconds", Integer),
    Column("channel", Text, nullable=False),
    # An address.
    Column("target", Text),
    # A webhook's URL is often its password too, so it is among the `secret_values`.
    Column("url_id", Uuid),
    # Whether an admin of the hub made it.
    Column("is_vouched", Boolean, nullable=False),
    # A hub sends one alert at a time on each line, so a slow receiver holds up only its own.
    Column("line", Text, nullable=False),
    Column("created_at", MOMENT, nullable=False, server_default=func.now()),
    Column("removed_at", MOMENT),
)

# When to ask whether a run is late.
deadlines = Table(
    "alert_deadlines",
    metadata,
    Column("subscription_id", ForeignKey("alert_subscriptions.id"), primary_key=True),
    Column("run_id", BigInteger, primary_key=True),
    Column("due_at", MOMENT, nullable=False, index=True),
)

# The outbox. A row keeps what was true of its run then, since the run may be resumed before it is sent.
alerts = Table(
    "alerts",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    # The same in each try, and on no other hub, so that a receiver can tell a repeat.
    Column("key", Uuid, nullable=False, server_default=func.gen_random_uuid()),
    Column("subscription_id", ForeignKey("alert_subscriptions.id"), nullable=False),
    Column("user_id", Uuid, nullable=False),
    Column("line", Text, nullable=False),
    # Null for a test.
    Column("run_id", BigInteger),
    Column("run_status", Text),
    Column("task", Text),
    Column("error", Text),
    Column("raised_at", MOMENT, nullable=False, server_default=func.now(), index=True),
    Column("state", Text, nullable=False, server_default="pending"),
    # When it was counted against the hourly limits.
    Column("admitted_at", MOMENT),
    Column("tries", Integer, nullable=False, server_default="0"),
    # Null unless it is pending. While a hub sends it, the end of that hub's lease.
    Column("next_try_at", MOMENT, server_default=func.now()),
    Column("last_error", Text),
    Column("sent_at", MOMENT),
    Index("alerts_due", "line", "next_try_at", "id", postgresql_where=text("next_try_at IS NOT NULL")),
    Index("alerts_of_subscription", "subscription_id", "run_id"),
    Index("alerts_of_user", "user_id", "admitted_at"),
)
