"""Files that outlast a power cut once a call has returned. It all blocks, and takes resolved locations."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hub.files import folders, locations

# Above a file's own folder, this many may be new too: a day, a month, a year and a table.
_NEW_LEVELS = 4


@contextmanager
def new_folder(folder: str) -> Iterator[None]:
    """The names of the files made within the block are synced as it ends."""
    folders.create(folder)
    yield
    _sync_folders([f"{folder}/"])


@contextmanager
def new_file(file: str) -> Iterator[IO[bytes]]:
    with folders.opened("write", file) as (store, path), store.fs.open(path, "wb") as target:
        yield target
        if locations.is_local(file):
            target.flush()
            os.fsync(target.fileno())


def move_files(targets: Mapping[str, str]) -> None:
    """By their sources. Each appears whole, and one that an earlier call moved is passed over."""
    for folder in {target.rpartition("/")[0] for target in targets.values()}:
        folders.create(folder)

    def move(source: str) -> None:
        with (
            folders.opened("move", source) as (store, path),
            folders.opened("move to", targets[source]) as (_, to),
        ):
            if not store.fs.exists(to):
                store.move_file(path, to)

    folders.each(move, list(targets))
    _sync_folders(targets.values())


def sync_files(files: Sequence[str]) -> None:
    """That another program wrote."""
    for file in filter(locations.is_local, files):
        with folders.opened("sync", file) as (_, path):
            folders.sync(Path(path))
    _sync_folders(files)


def _sync_folders(files: Iterable[str]) -> None:
    local = (
        Path(file.rpartition("/")[0].removeprefix("file:")) for file in files if locations.is_local(file)
    )
    for folder in {above for own in local for above in (own, *own.parents[:_NEW_LEVELS])}:
        with folders.opened("sync", locations.of_path(folder)):
            folders.sync(folder)
