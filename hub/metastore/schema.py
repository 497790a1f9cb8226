"""The metastore's tables. `encoded` holds Thrift's own bytes, which a reply carries as they are.

A `location` is as clients see it. A `folder` is where the files really are, for finding what points where.
"""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    Uuid,
    func,
    text,
)

from hub.db.metadata import DOCUMENT, MOMENT, SORTED_TEXT, metadata

INDEXED_KEYS = 4

metastores = Table(
    "metastores",
    metadata,
    Column("fabric_id", ForeignKey("entities.id"), primary_key=True),
    Column("port", Integer, nullable=False, unique=True),
    Column("last_event", BigInteger, nullable=False, server_default="0"),
    Column("last_lock", BigInteger, nullable=False, server_default="0"),
)

hive_databases = Table(
    "hive_databases",
    metadata,
    Column("fabric_id", ForeignKey("entities.id"), primary_key=True),
    Column("name", SORTED_TEXT, primary_key=True),
    Column("schema_id", ForeignKey("entities.id"), nullable=False, index=True),
    Column("folder", SORTED_TEXT, nullable=False, index=True),
    Column("encoded", LargeBinary, nullable=False),
)

# Tables that are the form of a dataset with another name. A row outlasts a drop and create.
bindings = Table(
    "bindings",
    metadata,
    Column("fabric_id", ForeignKey("entities.id"), primary_key=True),
    Column("table_name", SORTED_TEXT, primary_key=True),
    Column("dataset_id", ForeignKey("entities.id"), nullable=False, index=True),
)

# Its name and fabric are its physical dataset's. A dropped table's rows stay as long as its trash.
hive_tables = Table(
    "hive_tables",
    metadata,
    Column("id", ForeignKey("entities.id"), primary_key=True),
    Column("table_type", Text, nullable=False),
    Column("is_partitioned", Boolean, nullable=False),
    # The least Trust of anyone who has changed what it reaches, at the time when they did.
    Column("trust", SmallInteger, nullable=False, server_default="0"),
    # Where only the hub may change it: why, and what to do instead, to follow "The table NAME".
    Column("seal", Text),
    Column("folder", SORTED_TEXT, index=True),
    Column("encoded", LargeBinary, nullable=False),
)

# Each distinct storage descriptor once, without its location.
hive_descriptors = Table(
    "hive_descriptors",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("encoded", LargeBinary, nullable=False),
)

# No foreign keys: they would cost two look-ups a row, and every writer holds the table's lock.
hive_partitions = Table(
    "hive_partitions",
    metadata,
    Column("table_id", Uuid, primary_key=True),
    Column("name", SORTED_TEXT, primary_key=True),
    # The values, each as text that sorts by its key's type.
    Column("sort_keys", ARRAY(Text), nullable=False),
    # Both null at the usual place under the table, so that moving a table touches no partition.
    Column("location", SORTED_TEXT),
    Column("folder", SORTED_TEXT),
    Column("descriptor", LargeBinary, nullable=False),
    Column("encoded", LargeBinary, nullable=False),
    Index("hive_partitions_folder", "folder", postgresql_where=text("folder IS NOT NULL")),
    # Each with a second key, since filters mostly narrow the first key along with another.
    *(
        Index(
            f"hive_partitions_key_{position}",
            text("uuid_send(table_id)"),
            *(text(f'(sort_keys[{key}] COLLATE "C")') for key in (position, 2 if position == 1 else 1)),
            postgresql_where=text(f"sort_keys[{position}] IS NOT NULL"),
        )
        for position in range(1, INDEXED_KEYS + 1)
    ),
)

hive_functions = Table(
    "hive_functions",
    metadata,
    Column("fabric_id", ForeignKey("entities.id"), primary_key=True),
    Column("schema_id", ForeignKey("entities.id"), primary_key=True),
    Column("name", SORTED_TEXT, primary_key=True),
    Column("encoded", LargeBinary, nullable=False),
)

hive_statistics = Table(
    "hive_statistics",
    metadata,
    Column("table_id", ForeignKey("hive_tables.id", ondelete="CASCADE"), primary_key=True),
    Column("partition", SORTED_TEXT, primary_key=True),
    Column("column_name", SORTED_TEXT, primary_key=True),
    Column("encoded", LargeBinary, nullable=False),
)

# A row for each column of a constraint.
hive_constraints = Table(
    "hive_constraints",
    metadata,
    Column("table_id", ForeignKey("hive_tables.id", ondelete="CASCADE"), primary_key=True),
    Column("name", SORTED_TEXT, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("sort", Text, nullable=False),
    # The table that a foreign key leads to.
    Column("parent_id", ForeignKey("hive_tables.id", ondelete="CASCADE"), index=True),
    Column("encoded", LargeBinary, nullable=False),
)

# A row for each component of a lock.
hive_locks = Table(
    "hive_locks",
    metadata,
    Column("fabric_id", Uuid, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("type", Integer, nullable=False),
    Column("database", Text, nullable=False),
    Column("table_name", Text),
    Column("partition", Text),
    # Whose readers may see the lock.
    Column("entity_id", Uuid, nullable=False),
    Column("user_id", Uuid, nullable=False),
    Column("client_user", Text, nullable=False),
    Column("client_host", Text, nullable=False),
    Column("agent", Text, nullable=False),
    # The same for all components of a lock, so that they expire together.
    Column("renewed_at", MOMENT, nullable=False, server_default=func.now()),
)

hive_events = Table(
    "hive_events",
    metadata,
    Column("fabric_id", Uuid, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("at", MOMENT, nullable=False, server_default=func.now(), index=True),
    Column("type", Text, nullable=False),
    Column("entity_id", Uuid, nullable=False),
    Column("name", Text, nullable=False),
    Column("before", LargeBinary),
    Column("after", LargeBinary, nullable=False),
    Column("partitions", ARRAY(Text)),
)

# Fabrics that mirror another metastore.
attachments = Table(
    "attachments",
    metadata,
    Column("fabric_id", ForeignKey("entities.id"), primary_key=True),
    Column("remote", DOCUMENT, nullable=False),
    Column("interval_seconds", Integer, nullable=False),
    Column("next_sync_at", MOMENT, nullable=False, server_default=func.now()),
    Column("last_sync_at", MOMENT),
    Column("last_error", Text),
)

# The databases and tables that were copied from another metastore, and the log's position just after.
# A later fact means that someone changed one here, which a catch-up must not undo.
copies = Table(
    "copies",
    metadata,
    Column("fabric_id", ForeignKey("entities.id"), primary_key=True),
    Column("name", SORTED_TEXT, primary_key=True),
    Column("source", Text, nullable=False),
    Column("entity_id", ForeignKey("entities.id"), nullable=False),
    Column("position", BigInteger, nullable=False),
)

# Moves made for transactions that have not committed.
file_moves = Table(
    "file_moves",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("source", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("noted_at", MOMENT, nullable=False, server_default=func.clock_timestamp()),
)

trash = Table(
    "trash",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("table_id", ForeignKey("entities.id"), nullable=False, index=True),
    Column("origin", Text, nullable=False),
    Column("folder", SORTED_TEXT, nullable=False, index=True),
    Column("since", MOMENT, nullable=False, server_default=func.now(), index=True),
)
