from typing import Annotated

from pydantic import Field

from hub.aspects.base import Aspect, Part, RefersTo, Unsearched
from hub.entities.kinds import Kind


class MappedColumn(Part):
    """A column of a database's table."""

    name: str
    """Its name here."""
    remote_name: str
    """Its name in the database."""
    remote_type: Annotated[str, Unsearched()]
    """Its type there, when the table was last registered."""


class Mapping(Aspect, name="mapping", on=(Kind.PHYSICAL_DATASET,), set_by="hub"):
    """What in a data source a table points at. Change it with mapTable."""

    source: Annotated[str, RefersTo(Kind.DATA_SOURCE)]
    """The data source."""
    remote_schema: str | None = None
    """The schema in the database."""
    remote_table: str | None = None
    """The table or view in the database."""
    path: str | None = None
    """The file or folder, below the source's root."""
    format: Annotated[str | None, Unsearched()] = None
    """The files' format."""
    options: Annotated[dict[str, str], Unsearched()] = Field(default_factory=dict)
    """The format's options, as they were given."""
    aliases: Annotated[dict[str, str], Unsearched()] = Field(default_factory=dict)
    """A column's name here, by its name in the source."""
    column_names: Annotated[list[str], Unsearched()] = Field(default_factory=list)
    """For files with no header."""
    types: Annotated[dict[str, str], Unsearched()] = Field(default_factory=dict)
    """The types that were chosen for columns, by their names here."""
    columns: list[MappedColumn] = Field(default_factory=list)
    """The columns of a database's table."""
