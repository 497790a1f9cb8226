"""Blocking operations on local folders. Callers keep them off the event loop."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hub.errors import Unavailable
from hub.files.locations import to_path


def exists(folder: str) -> bool:
    return os.path.lexists(to_path(folder))


def has_content(folder: str) -> bool:
    path = to_path(folder)
    with _explained("read", folder):
        return any(path.iterdir()) if path.is_dir() else exists(folder)


def create(folders: Iterable[str], created: list[str]) -> None:
    """Notes each new folder in `created` as it goes, so that a failure can be undone."""
    for folder in folders:
        with _explained("create", folder):
            if not to_path(folder).is_dir():
                to_path(folder).mkdir(parents=True, exist_ok=True)
                created.append(folder)


def remove_if_empty(folders: Iterable[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            to_path(folder).rmdir()


def move(source: str, target: str) -> None:
    """Atomic, and on disk when it returns. It replaces nothing but an empty folder."""
    with _explained("move", source):
        to_path(target).parent.mkdir(parents=True, exist_ok=True)
        to_path(source).rename(to_path(target))
        _sync(to_path(source).parent)
        _sync(to_path(target).parent)


def delete(folder: str) -> None:
    with _explained("delete", folder), suppress(FileNotFoundError):
        shutil.rmtree(to_path(folder))


def measure(folder: str) -> tuple[int, int]:
    """The number and total size of the data files. Hadoop takes names in '.' and '_' for its own."""
    count = size = 0
    for parent, folders, names in os.walk(to_path(folder)):
        folders[:] = [name for name in folders if name[0] not in "._"]
        for name in names:
            if name[0] not in "._":
                with suppress(OSError):
                    size += Path(parent, name).stat().st_size
                    count += 1
    return count, size


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _explained(verb: str, folder: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"The hub could not {verb} {folder}: {error.strerror}. Check the hub's rights on that path."
        ) from None
