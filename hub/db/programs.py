"""Finds the PostgreSQL server that is installed on this machine."""

import re
import shutil
import subprocess
from pathlib import Path

from hub.errors import Unavailable

OLDEST_SUPPORTED = 14
_FOLDERS_OFF_THE_PATH = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def find_programs(major: int | None) -> Path:
    """The folder with `initdb` and `postgres` of that major version, or else of the newest."""
    installed = _installed()
    if major is not None and major not in installed:
        raise Unavailable(
            f"The hub's database was made by PostgreSQL {major}, which is not installed. "
            f"Install it with `apt-get install postgresql-{major}` or `brew install postgresql@{major}`."
        )
    if max(installed, default=0) < OLDEST_SUPPORTED:
        raise Unavailable(
            f"No PostgreSQL server of version {OLDEST_SUPPORTED} or newer is installed. Install one with "
            "`apt-get install postgresql` or `brew install postgresql@17`, or set WEFT_DATABASE_URL."
        )
    return installed[major or max(installed)]


def _installed() -> dict[int, Path]:
    folders = [Path(found).resolve().parent for found in [shutil.which("initdb")] if found]
    folders += [folder for pattern in _FOLDERS_OFF_THE_PATH for folder in Path("/").glob(pattern)]
    installed = {}
    for folder in folders:
        if (folder / "postgres").exists():
            answer = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True)
            if version := re.search(r"\) (\d+)", answer.stdout):
                installed[int(version[1])] = folder
    return installed
