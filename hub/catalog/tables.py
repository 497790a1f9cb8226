from sqlalchemy import Column, LargeBinary, Table, Text, Uuid

from hub.db.metadata import metadata

# Not an aspect: those are kept in the facts for good.
secret_values = Table(
    "secret_values",
    metadata,
    # A secret's id, or a subscription's `url_id`.
    Column("id", Uuid, primary_key=True),
    Column("key_id", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)
