"""Locations as Hadoop writes them: `scheme://authority/path` or `file:/path`, with no percent-encoding."""

import os
import posixpath
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from hub.errors import Invalid, quoted

_LOCATION = re.compile(r"(?:([a-zA-Z][\w+.-]*):)?(?://([^/]*))?(/.*)?", re.DOTALL)
_LOCAL = "file:"
_SAME_STORE = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfss": "abfs"}
_OBJECT_STORES = ("s3", "gs", "abfs")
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


def scheme_of(location: str) -> str:
    return location.partition(":")[0]


def origin_of(location: str) -> str:
    """The scheme and authority, which say what store it is on."""
    match = _LOCATION.fullmatch(location)
    return location[: match.start(3)] if match and match[3] else location


def is_on_object_store(location: str) -> bool:
    return _SAME_STORE.get(scheme := scheme_of(location), scheme) in _OBJECT_STORES


def resolve(location: str) -> str:
    """The place itself, whatever symbolic links or other names of its scheme lead to it."""
    if is_local(location):
        return _LOCAL + os.path.realpath(location.removeprefix(_LOCAL))
    scheme, _, rest = location.partition(":")
    return f"{_SAME_STORE.get(scheme, scheme)}:{rest}"


def without_links(location: str) -> str:
    """Unlike `resolve`, it keeps the scheme by which Spark knows the store."""
    return resolve(location) if is_local(location) else location


def resolve_all(places: Iterable[str]) -> list[str]:
    """Resolves each parent once, since a table's partitions have few."""
    resolved_parent, found = cache(resolve), []
    for place in places:
        parent, _, name = place.rpartition("/")
        is_plain = is_local(parent) and not os.path.islink(place.removeprefix(_LOCAL))  # noqa: PTH114
        found.append(f"{resolved_parent(parent)}/{name}" if is_plain else resolve(place))
    return found


def is_within(location: str, folder: str) -> bool:
    return location == folder or location.startswith(folder.rstrip("/") + "/")


def ancestors(location: str) -> list[str]:
    return [location[:index] for index, character in enumerate(location) if character == "/"]


def storage_root(location: str) -> str:
    root = normalize(location)
    if not (is_local(root) or ("://" in root and (is_on_object_store(root) or scheme_of(root) == "hdfs"))):
        raise Invalid(
            f"The hub cannot manage files at {quoted(root)}. Use a folder, s3a://, gs://, abfss:// or hdfs://."
        )
    if root == f"{_LOCAL}/":
        raise Invalid("The whole file system cannot be a storage root. Name a folder.")
    return root
