from sqlalchemy import Column, ForeignKey, LargeBinary, Table, Text

from hub.db.metadata import metadata

# Not an aspect: those are kept in the facts for good.
secret_values = Table(
    "secret_values",
    metadata,
    Column("id", ForeignKey("entities.id"), primary_key=True),
    Column("key_id", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)
