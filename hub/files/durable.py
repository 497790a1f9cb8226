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
    """The files made in it are synced as the block ends. Together is far quicker than one by one."""
    folders.create(folder)
    yield
    if locations.is_local(folder):
        with folders.opened("sync", folder) as (_, path):
            _sync([*map(str, Path(path).iterdir()), *_with_parents([path])])


@contextmanager
def new_file(file: str) -> Iterator[IO[bytes]]:
    """Within `new_folder`."""
    with folders.opened("write", file) as (store, path), store.fs.open(path, "wb") as target:
        yield target


def move_files(root: str, targets: Mapping[str, str]) -> None:
    """By their sources, all within the root. Each appears whole. One moved earlier is passed over."""
    with folders.opened("move files in", root) as (store, path):
        moves = {
            path + source.removeprefix(root): path + to.removeprefix(root) for source, to in targets.items()
        }
        parents = {target.rpartition("/")[0] for target in moves.values()}
        # First, so that a failure here shows no file, and the files appear close together.
        for parent in parents:
            store.create(parent)

        def move(source: str) -> None:
            if not store.fs.exists(moves[source]):
                store.move_file(source, moves[source])

        if locations.is_local(root):
            for source in moves:
                move(source)
            _sync(_with_parents(parents))
        else:
            folders.each(move, list(moves))


def sync_files(files: Sequence[str]) -> None:
    """That another program wrote."""
    if local := list(filter(locations.is_local, files)):
        with folders.opened("sync", local[0].rpartition("/")[0]):
            paths = [file.removeprefix("file:") for file in local]
            _sync([*paths, *_with_parents(path.rpartition("/")[0] for path in paths)])


def _with_parents(paths: Iterable[str]) -> list[str]:
    return list({path.rsplit("/", level)[0] or os.sep for path in paths for level in range(_NEW_LEVELS + 1)})


def _sync(paths: list[str]) -> None:
    folders.each(folders.sync, paths)
