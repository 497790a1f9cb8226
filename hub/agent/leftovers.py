"""Clusters' folders that no warden lived to delete, as when the machine lost power."""

import fcntl
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from hub.agent.cluster import FOLDER_PREFIX
from hub.agent.cluster_warden import IN_USE

_UNUSED_SECONDS = 7 * 86400


def clear() -> None:
    """Each Spark holds its cluster's lock, and changes that folder as it starts and ends."""
    for folder in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*"):
        with suppress(OSError):
            found = folder.lstat()
            if found.st_uid == os.getuid() and found.st_mtime < time.time() - _UNUSED_SECONDS:
                with (folder / IN_USE).open() as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
