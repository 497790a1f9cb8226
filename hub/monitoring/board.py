"""Where a hub's workers post their numbers, so that whichever is asked can answer for all.

prometheus_client's own way maps sparse files into memory, and on a full disk that kills the process.
"""

import fcntl
import json
import os
import shutil
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

POST_SECONDS = 1
_SILENT_SECONDS = 10

# A name, and then its labels.
Key = tuple[str, ...]


class Numbers(NamedTuple):
    # These only grow, so those of a worker that has died still count.
    totals: dict[Key, float]
    levels: dict[Key, float]


class Board:
    """The first worker to come finds the folder empty, and the last to leave empties it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._own, self._turn = folder, folder / f"{uuid4()}.json", threading.Lock()
        self._presence = os.open(folder, os.O_RDONLY)
        if self._is_alone():
            for file in folder.iterdir():
                file.unlink()
        fcntl.flock(self._presence, fcntl.LOCK_SH)

    def post(self, own: Numbers) -> None:
        draft = self._own.with_suffix(".draft")
        with self._turn, suppress(OSError):  # On a full disk, the others go on with its last numbers.
            draft.write_text(json.dumps([list(part.items()) for part in own]))
            draft.replace(self._own)

    def sum_with(self, own: Numbers) -> Numbers:
        # Posted first, or another worker's next answer could be lower than this one.
        self.post(own)
        totals, levels = Counter(own.totals), Counter(own.levels)
        for file in set(self._folder.glob("*.json")) - {self._own}:
            their_totals, their_levels = json.loads(file.read_bytes())
            totals.update({tuple(key): value for key, value in their_totals})
            if time.time() - file.stat().st_mtime < _SILENT_SECONDS:
                levels.update({tuple(key): value for key, value in their_levels})
        return Numbers(dict(totals), dict(levels))

    def close(self) -> None:
        with self._turn:
            if self._is_alone():
                shutil.rmtree(self._folder, ignore_errors=True)
        os.close(self._presence)

    def _is_alone(self) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(self._presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False
