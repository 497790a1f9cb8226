"""Files that hold keys. Each has mode 0600, appears whole, and is on disk before it is used."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def create_once(file: Path, content: bytes) -> None:
    """An existing file is never replaced."""
    with _draft(file.parent, content) as draft, suppress(FileExistsError):
        os.link(draft, file)


def replace(file: Path, content: bytes) -> None:
    """A symbolic link is followed, so that hubs which share the file go on doing so."""
    file = file.resolve()
    with _draft(file.parent, content) as draft:
        if file.exists():
            # Or a command run as root would leave a file that the hub cannot read.
            os.chown(draft, file.stat().st_uid, -1)
        draft.replace(file)


@contextmanager
def _draft(folder: Path, content: bytes) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(dir=folder)
    try:
        with os.fdopen(descriptor, "wb") as draft:
            draft.write(content)
            draft.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
