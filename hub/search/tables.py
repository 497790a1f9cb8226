"""No foreign key here points at an entity: checking it would lock that after the index's own rows."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKeyConstraint,
    Index,
    Table,
    Text,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import TSVECTOR

from hub.db.metadata import MOMENT, SORTED_TEXT, metadata

WORD_COLUMNS = ("own_words", "common_words", "uncommon_words")
ALL_WORDS = f"({' || '.join(WORD_COLUMNS)})"
IS_A_HIT = "is_live AND about_id IS NULL"

# Every search reads the entries that are not yet merged into a GIN index, so they are kept few.
_GIN: dict[str, Any] = {"postgresql_using": "gin", "postgresql_with": {"gin_pending_list_limit": 256}}

# One row for each entity. A dataset's holds its tables' words too, so that one index scan finds words
# that are spread over its description and its columns.
entries = Table(
    "search_entries",
    metadata,
    Column("id", Uuid, primary_key=True),
    # What it is in, just below the hub: its schema or project, or else itself.
    Column("top_id", Uuid, nullable=False),
    # For a comment or schedule, what it is about.
    Column("about_id", Uuid),
    Column("revision", BigInteger, nullable=False),
    Column("changed_at", MOMENT, nullable=False),
    Column("is_live", Boolean, nullable=False),
    Column("is_deprecated", Boolean, nullable=False),
    Column("kind", Text, nullable=False),
    Column("key", SORTED_TEXT, nullable=False),
    # The key after its last dot.
    Column("short_key", SORTED_TEXT, nullable=False),
    Column("title", SORTED_TEXT),
    Column("fabric_ids", ARRAY(Uuid), nullable=False),
    Column("owner_ids", ARRAY(Uuid), nullable=False),
    Column("tags", ARRAY(Text), nullable=False),
    Column("name_words", TSVECTOR, nullable=False),
    Column("own_words", TSVECTOR, nullable=False),
    # The words that a dataset's tables have on all of its fabrics, and those that only some have.
    Column("common_words", TSVECTOR, nullable=False),
    Column("uncommon_words", TSVECTOR, nullable=False),
    # The uncommon words of each of `fabric_ids`.
    Column("fabric_words", ARRAY(TSVECTOR), nullable=False),
    Index("search_entries_words", text(ALL_WORDS), postgresql_where=text(IS_A_HIT), **_GIN),
    Index("search_entries_names", "name_words", postgresql_where=text(IS_A_HIT), **_GIN),
    Index("search_entries_comments", "own_words", postgresql_where=text("about_id IS NOT NULL"), **_GIN),
    Index("search_entries_about", "about_id", postgresql_where=text("about_id IS NOT NULL")),
    Index("search_entries_short_key", "short_key"),
    Index("search_entries_title", "title", postgresql_where=text("title IS NOT NULL")),
    Index("search_entries_top", "top_id"),
    Index("search_entries_changed", "changed_at", "id"),
)

# The text files on each project's default branch.
files = Table(
    "search_files",
    metadata,
    Column("project_id", Uuid, primary_key=True),
    Column("path", SORTED_TEXT, primary_key=True),
    # Its workflow, job or notebook, or else its project.
    Column("about_id", Uuid, nullable=False, index=True),
    Column("words", TSVECTOR, nullable=False),
    Column("content", Text, nullable=False),
    Index("search_files_words", "words", **_GIN),
)

# The datasets that each workflow.toml names as outputs, which puts them under their project's facet.
outputs = Table(
    "search_outputs",
    metadata,
    Column("project_id", Uuid, primary_key=True),
    Column("path", SORTED_TEXT, primary_key=True),
    Column("key", SORTED_TEXT, primary_key=True, index=True),
    Column("workflow_id", Uuid, nullable=False),
    ForeignKeyConstraint(["project_id", "path"], [files.c.project_id, files.c.path], ondelete="CASCADE"),
)

# What a typo may have meant. A word may be here twice: a unique key would make writers wait for each other.
vocabulary = Table("search_vocabulary", metadata, Column("word", SORTED_TEXT, nullable=False))
Index("search_vocabulary_forward", func.length(vocabulary.c.word), vocabulary.c.word)
Index("search_vocabulary_backward", func.length(vocabulary.c.word), func.reverse(vocabulary.c.word))

reads = Table(
    "dataset_reads",
    metadata,
    Column("dataset_id", Uuid, primary_key=True),
    Column("day", Date, primary_key=True, index=True),
    Column("fabric_id", Uuid, primary_key=True),
    Column("user_id", Uuid, primary_key=True),
    Column("count", BigInteger, nullable=False),
)

# A dataset's reads, each weighted by its day: see `usage.weight_of`.
popularity = Table(
    "dataset_popularity",
    metadata,
    Column("dataset_id", Uuid, primary_key=True),
    Column("weight", Double, nullable=False),
    Index("dataset_popularity_weight", "weight", "dataset_id"),
)
