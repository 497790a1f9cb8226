"""What a layer's task and the hub say to each other. The hub plans each segment, and the task writes it."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from hub.workflows.streams.definition import NAME
from hub.workflows.streams.view_plan import ViewPlan

# `swap` brings a new definition as far as the old one had come.
Purpose = Literal["speed", "incremental", "full", "swap"]


class Named(BaseModel):
    """A view or a stream."""

    name: Annotated[str, Field(pattern=f"^{NAME.pattern}$")]


class Wanted(Named):
    purpose: Purpose


class Written(Named):
    segment: UUID


class Failure(Named):
    error: Annotated[str, Field(max_length=4000)]


class News(BaseModel):
    head: int
    # The caller's views that have batches to take in.
    behind: list[str]


class Piece(BaseModel):
    """A segment to write: these facts, merged with these segments."""

    segment: UUID
    location: str
    plan: ViewPlan
    # The facts are those of the batches above `facts_after`, up to `through`.
    facts_after: int
    through: int
    fact_files: list[str]
    reader_schema: dict[str, Any]
    segment_files: list[str]
