from collections import Counter

from pydantic import Field, field_validator

from hub.aspects.base import Aspect, Part
from hub.aspects.builtin.tags import TagList
from hub.entities.kinds import Kind


class ColumnNote(Part):
    """What people say about one column."""

    column: str = Field(min_length=1)
    """Its name. The column need not exist on any fabric yet."""
    description: str | None = None
    """Free text, in Markdown."""
    tags: TagList = Field(default_factory=list)
    """Such as pii."""


class ColumnNotes(Aspect, name="columnNotes", on=(Kind.DATASET,)):
    """What people say about a dataset's columns."""

    notes: list[ColumnNote]
    """At most one for each column."""

    @field_validator("notes")
    @classmethod
    def _each_column_once(cls, notes: list[ColumnNote]) -> list[ColumnNote]:
        for column, count in Counter(note.column.lower() for note in notes).items():
            if count > 1:
                raise ValueError(f"the column {column!r} has {count} notes, and may have one")
        return notes
