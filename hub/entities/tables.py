from sqlalchemy import (
    ARRAY,
    BigInteger,
    Column,
    ColumnElement,
    Computed,
    ForeignKey,
    FromClause,
    Index,
    Integer,
    Table,
    Text,
    Uuid,
    func,
    literal_column,
)

from hub.db.metadata import DOCUMENT, MOMENT, SORTED_TEXT, metadata

entities = Table(
    "entities",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", SORTED_TEXT, nullable=False),
    # Names are found, sorted and kept unique without regard to letter case.
    Column("key", SORTED_TEXT, Computed("lower(name)", persisted=True), nullable=False),
    Column("parent_id", ForeignKey("entities.id")),
    # Set on what exists on one fabric only.
    Column("fabric_id", ForeignKey("entities.id")),
    # The ids from the hub down to the entity itself, so that inherited grants need no recursion.
    Column("path", ARRAY(Uuid), nullable=False),
    Column("created_at", MOMENT, nullable=False, server_default=func.now()),
    Column("deleted_at", MOMENT),
)

IS_LIVE = entities.c.deleted_at.is_(None)
# The length of a physical dataset's path. The helper table of a stream's view has that view in its own, too.
FORM_DEPTH = 4
IS_FORM = (entities.c.kind == "physical_dataset") & (func.cardinality(entities.c.path) == FORM_DEPTH)
NAME_SCOPE = func.coalesce(entities.c.fabric_id, entities.c.parent_id)


def is_still_live(entity: FromClause = entities) -> ColumnElement[bool]:
    """For a row that is found by its id.

    Given IS_LIVE, a planner with no statistics yet would go through the index of all live names instead.
    """
    return func.num_nulls(entity.c.deleted_at) == literal_column("1")


Index("entities_name", entities.c.kind, entities.c.key, NAME_SCOPE, unique=True, postgresql_where=IS_LIVE)
Index("entities_children", entities.c.parent_id, entities.c.key)
Index(
    "entities_form",
    entities.c.parent_id,
    entities.c.fabric_id,
    unique=True,
    postgresql_where=IS_LIVE & IS_FORM,
)

# No foreign keys: they would take row locks after the log's head, which must be a transaction's last.
facts = Table(
    "facts",
    metadata,
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("at", MOMENT, nullable=False, index=True),
    Column("actor_id", Uuid),
    Column("token_id", Uuid),
    Column("action", Text, nullable=False),
    Column("entity_id", Uuid, nullable=False),
    Column("fabric_id", Uuid),
    Column("aspect", Text),
    Column("version", Integer),
    Column("data", DOCUMENT),
    Index("facts_of_entity", "entity_id", "position"),
    Index("facts_of_actor", "actor_id", "position"),
)
Index(
    "facts_of_aspect",
    facts.c.entity_id,
    facts.c.aspect,
    facts.c.version,
    unique=True,
    postgresql_where=facts.c.aspect.is_not(None),
)

# One row: the position and time of the last fact.
fact_head = Table(
    "fact_head",
    metadata,
    Column("position", BigInteger, nullable=False),
    Column("at", MOMENT, nullable=False),
)
