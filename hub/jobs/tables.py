from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Date,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    func,
    text,
)

from hub.db.metadata import DOCUMENT, MOMENT, metadata

# What a job's code came to, by the digest of all that it depends on.
compiled_jobs = Table(
    "compiled_jobs",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("job", DOCUMENT, nullable=False),
    Column("compiled_at", MOMENT, nullable=False, server_default=func.now()),
    # When it was last compiled again. That keeps it from being deleted before a run refers to it.
    Column("wanted_at", MOMENT, nullable=False, server_default=func.now()),
)

# As UID@HOST, each OS user that a hub has run as. Its agents can read the home, whichever hub they ask.
hub_users = Table("hub_users", metadata, Column("name", Text, primary_key=True))

# A job on a fabric. Whoever lets one of its runs begin holds this row's lock.
lanes = Table(
    "job_lanes",
    metadata,
    Column("job_id", Uuid, primary_key=True),
    Column("fabric_id", Uuid, primary_key=True),
    Column("most_at_once", Integer, nullable=False, server_default="1"),
    # The last compilation.
    Column("digest", Text),
)

# Entities are never removed, and a foreign key would lock them, so these tables have none to them.
runs = Table(
    "runs",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("job_id", Uuid, nullable=False),
    Column("fabric_id", Uuid, nullable=False),
    # Whose rights its tasks have.
    Column("user_id", Uuid, nullable=False),
    Column("cause", Text, nullable=False),
    Column("schedule_id", Uuid),
    Column("slot", MOMENT),
    Column("run_date", Date, nullable=False),
    Column("parameters", DOCUMENT, nullable=False),
    Column("database", Text),
    # Of a nested job: the run that waits for it, and the outermost, whose lock stands for them all.
    Column("parent_id", BigInteger),
    Column("root_id", BigInteger),
    Column("status", Text, nullable=False),
    # These three are set when it begins.
    Column("commit", Text),
    Column("digest", Text),
    Column("is_vouched", Boolean, nullable=False, server_default="false"),
    # What it will end as, once its tasks have stopped.
    Column("ending_as", Text),
    Column("error", Text),
    Column("failed_task", Text),
    Column("queued_at", MOMENT, nullable=False, server_default=func.now()),
    Column("started_at", MOMENT),
    Column("ended_at", MOMENT),
    # When the controller must look at it next, whatever else happens.
    Column("wake_at", MOMENT),
    Index("runs_of_job", "job_id", "id"),
    Index("runs_of_schedule", "schedule_id", "id"),
    Index("runs_nested", "root_id", postgresql_where=text("root_id IS NOT NULL")),
    Index("runs_once", "schedule_id", "slot", unique=True, postgresql_where=text("cause = 'schedule'")),
    Index("runs_open", "status", "job_id", "fabric_id", "id", postgresql_where=text("ended_at IS NULL")),
    Index("runs_succeeded", "job_id", "run_date", postgresql_where=text("status = 'succeeded'")),
    Index("runs_due", "wake_at", postgresql_where=text("wake_at IS NOT NULL")),
)

# The ready ones are the queue.
tasks = Table(
    "run_tasks",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("after", ARRAY(Text), nullable=False),
    Column("fabric_id", Uuid, nullable=False),
    Column("status", Text, nullable=False),
    Column("ready_at", MOMENT),
    # Since the run began or was last resumed.
    Column("failures", Integer, nullable=False),
    Column("child_id", BigInteger),
    # The agents that reach its sources, as of when another last came for it.
    Column("agent_ids", ARRAY(Uuid)),
    Column("routed_at", MOMENT),
    Index("run_tasks_queue", "fabric_id", "ready_at", postgresql_where=text("status = 'ready'")),
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("task", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("commit", Text, nullable=False),
    # The attempt of a nested job has no lease. One on the built-in agent has no agent.
    Column("lease", Uuid, unique=True),
    Column("agent_id", Uuid),
    Column("instance", Uuid),
    Column("token_id", Uuid),
    Column("expires_at", MOMENT),
    Column("must_stop", Boolean, nullable=False, server_default="false"),
    Column("status", Text, nullable=False),
    Column("error", Text),
    Column("application", Text),
    Column("started_at", MOMENT, nullable=False, server_default=func.clock_timestamp()),
    Column("ended_at", MOMENT),
    Column("log_size", Integer, nullable=False, server_default="0"),
    Index("attempts_once", "run_id", "task", "number", unique=True),
    Index("attempts_open", "instance", "expires_at", postgresql_where=text("ended_at IS NULL")),
)

logs = Table(
    "attempt_logs",
    metadata,
    Column("attempt_id", ForeignKey("attempts.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    # In the log of the outermost run, whose lock puts them in order.
    Column("root_id", BigInteger, nullable=False),
    Column("position", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Index("attempt_logs_in_order", "root_id", "position", unique=True),
)

touches = Table(
    "attempt_datasets",
    metadata,
    Column("attempt_id", ForeignKey("attempts.id", ondelete="CASCADE"), primary_key=True),
    Column("dataset_id", Uuid, primary_key=True),
    Column("is_written", Boolean, primary_key=True),
    Column("fabric_id", Uuid, nullable=False),
    Column("rows", BigInteger),
    Column("at", MOMENT, nullable=False, server_default=func.now()),
    Index("attempt_datasets_writes", "dataset_id", "fabric_id", "at", postgresql_where=text("is_written")),
)

# An agent's token is no user's, and opens only the agents' paths.
agent_tokens = Table(
    "agent_tokens",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    # Null for the built-in agent of some hub.
    Column("agent_id", Uuid, unique=True),
    Column("host", Text),
    Column("shares_hubs_user", Boolean, nullable=False),
    Column("seen_at", MOMENT),
)

# The Sparks that agents have running.
open_clusters = Table(
    "open_clusters",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("cluster_id", Uuid, nullable=False, index=True),
    Column("agent_id", Uuid),
    Column("instance", Uuid, nullable=False),
    Column("user_id", Uuid, nullable=False),
    Column("token_id", Uuid, nullable=False),
    # Of the settings that it was started with.
    Column("digest", Text, nullable=False),
    Column("opened_at", MOMENT, nullable=False, server_default=func.now()),
    Column("expires_at", MOMENT, nullable=False),
)
