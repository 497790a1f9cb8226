"""Folders in the hub's home that hold a batch while it comes in and is sorted."""

import asyncio
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

# Between a folder's making and its locking.
_GRACE_SECONDS = 10


@asynccontextmanager
async def folder_in(parent: Path) -> AsyncIterator[Path]:
    folder, descriptor = await asyncio.to_thread(_make, parent)
    try:
        yield folder
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        os.close(descriptor)


def sweep(parent: Path) -> None:
    """Deletes what a killed hub left, which is no longer locked."""
    for folder in parent.glob("*"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _GRACE_SECONDS:
                os.close(_lock(folder))
                shutil.rmtree(folder)


def _make(parent: Path) -> tuple[Path, int]:
    parent.mkdir(mode=0o700, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=parent))
    return folder, _lock(folder)


def _lock(folder: Path) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
