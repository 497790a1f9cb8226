from sqlalchemy import Column, ForeignKey, Integer, Table, Text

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
)
