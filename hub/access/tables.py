from sqlalchemy import Column, ForeignKey, Index, LargeBinary, SmallInteger, Table, Text, Uuid, func

from hub.db.metadata import MOMENT, metadata

tokens = Table(
    "tokens",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("user_id", ForeignKey("entities.id"), nullable=False, index=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("label", Text),
    Column("created_at", MOMENT, nullable=False, server_default=func.now()),
    Column("expires_at", MOMENT),
    Column("revoked_at", MOMENT),
    # If set, it opens that fabric's metastore and nothing else.
    Column("only_metastore_of", Uuid),
    Column("least_trust", SmallInteger, nullable=False, server_default="0"),
)

memberships = Table(
    "memberships",
    metadata,
    Column("user_id", ForeignKey("entities.id"), primary_key=True),
    Column("team_id", ForeignKey("entities.id"), primary_key=True, index=True),
)

grants = Table(
    "grants",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("principal_id", ForeignKey("entities.id"), nullable=False),
    Column("entity_id", ForeignKey("entities.id"), nullable=False),
    Column("privilege", Text, nullable=False),
    # Null: on every fabric.
    Column("fabric_id", ForeignKey("entities.id")),
    Index("grants_on_entity", "entity_id", "principal_id"),
)
Index(
    "grants_once",
    grants.c.principal_id,
    grants.c.entity_id,
    grants.c.privilege,
    func.coalesce(grants.c.fabric_id, grants.c.entity_id),
    unique=True,
)
