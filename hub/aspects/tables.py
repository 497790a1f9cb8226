from sqlalchemy import Column, ForeignKey, Index, Integer, Table, Text, text

from hub.db.metadata import DOCUMENT, metadata

# The current version of each aspect. Earlier ones are in the facts.
aspects = Table(
    "aspects",
    metadata,
    Column("entity_id", ForeignKey("entities.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    # Null once removed. The row stays, so that versions go on counting.
    Column("document", DOCUMENT),
    # For filters. A table's description is large and written often, so the metastore is spared the index.
    Index(
        "aspects_content",
        "document",
        postgresql_using="gin",
        postgresql_ops={"document": "jsonb_path_ops"},
        postgresql_where=text("name <> 'hiveMetastore'"),
    ),
)
