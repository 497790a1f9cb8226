"""Files that hold keys."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def create_once(file: Path, content: bytes) -> None:
    """With mode 0600, whole, and on disk before it is used. An existing file is never replaced."""
    with tempfile.NamedTemporaryFile(dir=file.parent) as draft, suppress(FileExistsError):
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, file)
    folder = os.open(file.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
