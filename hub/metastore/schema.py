"""The metastore's tables. `encoded` holds Thrift's own bytes, which a reply carries as they are.

A `location` is as clients see it. A `folder` is where the files really are, for finding what points where.
"""

from sqlalchemy import (
    ARRAY,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    func,
    text,
)

from hub.db.metadata import MOMENT, SORTED_TEXT, metadata

INDEXED_KEYS = 4

metastores = Table(
    "metastores",
    metadata,
    Column("fabric_id", ForeignKey("entities.id"), primary_key=True),
    Column("port", Integer, nullable=False, unique=True),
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

# Its name and fabric are its physical dataset's. A dropped table's rows stay as long as its trash.
hive_tables = Table(
    "hive_tables",
    metadata,
    Column("id", ForeignKey("entities.id"), primary_key=True),
    Column("table_type", Text, nullable=False),
    Column("is_partitioned", Boolean, nullable=False),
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
    *(
        Index(
            f"hive_partitions_key_{position}",
            "table_id",
            text(f'(sort_keys[{position}] COLLATE "C")'),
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
    Column("folder", Text, nullable=False),
    Column("since", MOMENT, nullable=False, server_default=func.now(), index=True),
)
