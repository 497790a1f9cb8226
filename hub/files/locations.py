"""Locations as Hadoop writes them: `scheme://authority/path` or `file:/path`, with no percent-encoding."""

import os
import posixpath
import re
from pathlib import Path

from hub.errors import Invalid, quoted

_LOCATION = re.compile(r"(?:([a-zA-Z][\w+.-]*):)?(?://([^/]*))?(/.*)?", re.DOTALL)
_LOCAL = "file:"
LONGEST = 2000  # Bytes. Locations are indexed, and Postgres caps an index entry.


def normalize(location: str) -> str:
    """One spelling for each place, so that locations can be compared as text."""
    match = _LOCATION.fullmatch(location)
    if not match or not (match[2] or match[3]) or "\0" in location:
        raise Invalid(f"The location {quoted(location)} is not absolute. Give a full path or URI.")
    if len(location.encode()) > LONGEST:
        raise Invalid(f"The location {quoted(location)} is over {LONGEST} bytes long. Use a shorter one.")
    scheme, authority = (match[1] or "file").lower(), match[2] or ""
    path = posixpath.normpath("/" + (match[3] or "").lstrip("/"))
    if not authority or (scheme, authority) == ("file", "localhost"):
        return f"{scheme}:{path}"
    return f"{scheme}://{authority}{path.rstrip('/')}"


def of_path(path: Path) -> str:
    return f"{_LOCAL}{path}"


def is_local(location: str) -> bool:
    return location.startswith(f"{_LOCAL}/") and not location.startswith(f"{_LOCAL}//")


def to_path(location: str) -> Path:
    return Path(location.removeprefix(_LOCAL))


def resolve(location: str) -> str:
    """The place itself, whatever symbolic links lead to it."""
    return _LOCAL + os.path.realpath(to_path(location)) if is_local(location) else location


def is_within(location: str, folder: str) -> bool:
    return location == folder or location.startswith(folder.rstrip("/") + "/")


def ancestors(location: str) -> list[str]:
    return [location[:index] for index, character in enumerate(location) if character == "/"]


def storage_root(location: str) -> str:
    root = normalize(location)
    if not is_local(root):
        raise Invalid(f"The hub manages files in local folders only, and {quoted(root)} is not one.")
    if root == f"{_LOCAL}/":
        raise Invalid("The whole file system cannot be a storage root. Name a folder.")
    return root
