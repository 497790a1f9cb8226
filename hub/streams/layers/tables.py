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
    UniqueConstraint,
    Uuid,
    func,
    text,
)

from hub.db.metadata import DOCUMENT, MOMENT, metadata

# A view on a fabric. Whoever changes its generations or segments holds this row's lock.
views = Table(
    "stream_views",
    metadata,
    # The physical dataset of its view in the metastore.
    Column("id", Uuid, primary_key=True),
    Column("fabric_id", Uuid, nullable=False),
    Column("name", Text, nullable=False),
    Column("stream", Text, nullable=False),
    Column("project_id", Uuid, nullable=False),
    # Whose speed layer keeps it current. Null while it is stopped.
    Column("user_id", Uuid),
    # Of the speed layer, since it last got on with this view.
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Column("retry_at", MOMENT),
    UniqueConstraint("fabric_id", "name"),
    Index("stream_views_of_stream", "fabric_id", "stream"),
)

# One definition of a view, with the table whose partitions are its live segments.
generations = Table(
    "stream_generations",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("view_id", Uuid, nullable=False),
    # pending, served or retired.
    Column("state", Text, nullable=False),
    Column("sql", Text, nullable=False),
    Column("plan", DOCUMENT, nullable=False),
    Column("table_id", Uuid, nullable=False),
    Column("table_name", Text, nullable=False),
    Column("location", Text, nullable=False),
    # Its live segments tile the batches from 1 to this.
    Column("through", BigInteger, nullable=False, server_default="0"),
    Column("retired_at", MOMENT),
    Index(
        "stream_generations_open",
        "view_id",
        "state",
        unique=True,
        postgresql_where=text("state <> 'retired'"),
    ),
)

# Partial aggregates of the batches above `after`, up to `through`. A row comes before its folder.
segments = Table(
    "stream_segments",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("generation_id", ForeignKey("stream_generations.id"), nullable=False),
    # writing, live or retired.
    Column("state", Text, nullable=False),
    Column("after", BigInteger, nullable=False),
    Column("through", BigInteger, nullable=False),
    Column("is_batch", Boolean, nullable=False),
    # The segments that it is merged from.
    Column("merged", DOCUMENT, nullable=False),
    Column("lease", Uuid, nullable=False),
    Column("location", Text, nullable=False),
    # Once it is published: its Parquet files' sizes, by their names.
    Column("files", DOCUMENT),
    # When it came into its state.
    Column("since", MOMENT, nullable=False, server_default=func.now()),
    Index("stream_segments_by_state", "generation_id", "state"),
    Index("stream_segments_to_clear", "state", "since"),
)

# The hub keeps a run going for each. It serves the views of one stream that one user started.
speed_layers = Table(
    "stream_speed_layers",
    metadata,
    Column("fabric_id", Uuid, primary_key=True),
    Column("stream", Text, primary_key=True),
    Column("user_id", Uuid, primary_key=True),
    Column("run_id", BigInteger, nullable=False),
    # Of the runs before it, how many in a row failed soon.
    Column("failures", Integer, nullable=False),
)
