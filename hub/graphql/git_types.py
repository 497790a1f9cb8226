"""What is read from a repository."""

from datetime import datetime

from hub.aspects.base import Long
from hub.graphql.declare import output


@output
class File:
    """A file in a project's repository."""

    path: str
    """From the repository's root."""
    size: Long
    """In bytes."""
    content: str | None
    """The exact text. Null for a file that is not UTF-8 or is over 8 MiB: clone the project for those."""


@output
class Commit:
    """A Git commit."""

    id: str
    """The full hash."""
    message: str
    """The whole message."""
    author: str
    """The name in Git's author field, which whoever pushes may choose freely."""
    time: datetime
    """When it was committed."""
    parents: list[str]
    """The hashes of its parents."""


@output
class Snapshot:
    """Some of a repository's files at one commit."""

    commit: str
    """The commit that the ref led to."""
    files: list[File]
    """In the order of their paths."""
