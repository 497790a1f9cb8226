from sqlalchemy import Column, ForeignKey, Table, Text

from hub.db.metadata import DOCUMENT, metadata

# What the hub last saw in each repository. Whoever moves a ref holds this row's lock.
repositories = Table(
    "repositories",
    metadata,
    Column("project_id", ForeignKey("entities.id"), primary_key=True),
    Column("refs", DOCUMENT, nullable=False),
    Column("indexed_commit", Text),
    Column("drafts", DOCUMENT, nullable=False),
)
