"""The master dataset's rows."""

from sqlalchemy import ARRAY, BigInteger, Column, ForeignKey, Integer, Table, Text, Uuid, func

from hub.db.metadata import MOMENT, metadata

# A stream on one fabric. Its id is its table's.
masters = Table(
    "stream_masters",
    metadata,
    Column("id", ForeignKey("entities.id"), primary_key=True),
    Column("stream_id", ForeignKey("entities.id"), nullable=False, index=True),
    Column("location", Text, nullable=False),
    Column("id_field", Text),
    Column("time_field", Text, nullable=False),
    # JSON: the schema in force, and the tree of every field that the stream has had here.
    Column("schema", Text, nullable=False),
    Column("all_fields", Text, nullable=False),
    # JSON: the schemas, as Git had them, that its facts may follow. The last is in force.
    Column("versions", Text, nullable=False),
    # The last batch whose files are in place, and the last that was committed.
    Column("head", BigInteger, nullable=False, server_default="0"),
    Column("committed", BigInteger, nullable=False, server_default="0"),
)

batches = Table(
    "stream_batches",
    metadata,
    Column("master_id", ForeignKey("stream_masters.id"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    # It has one file, named by the upload, in each of these hours since 1970.
    Column("upload", Uuid, nullable=False),
    Column("hours", ARRAY(Integer), nullable=False),
    Column("facts", BigInteger, nullable=False),
    Column("at", MOMENT, nullable=False, server_default=func.clock_timestamp()),
)

# A hash of each fact's id, keyed with its master's.
fact_ids = Table("stream_ids", metadata, Column("id", Uuid, primary_key=True))

# Hidden folders of appends that have not committed.
uploads = Table(
    "stream_uploads",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("folder", Text, nullable=False),
    Column("noted_at", MOMENT, nullable=False, server_default=func.clock_timestamp()),
)
