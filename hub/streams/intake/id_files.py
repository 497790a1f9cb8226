"""A batch's ids on their way to Postgres: sorted, each once, in pieces that fit in memory.

Each piece covers a range of hashes. The hub reads `N.copy`, and where some of its ids were not new, leaves
those that were in `N.new`.
"""

from pathlib import Path
from typing import Any

import numpy as np

from hub.streams.intake.identity import ID_BYTES
from hub.streams.intake.protocol import COPY_END, COPY_START, copy_file, new_ids_file

_ID = f"S{ID_BYTES}"
# A place is a fact's position in the spool.
_ENTRY = np.dtype([("id", _ID), ("place", "u4")])
_COPY_ROW = np.dtype([("columns", ">i2"), ("size", ">i4"), ("id", _ID)])
_IN_A_PIECE = 200_000


def add(scratch: Path, ids: bytes, places: Any) -> None:
    """In the order in which the facts came."""
    entries = np.empty(len(places), _ENTRY)
    entries["id"], entries["place"] = np.frombuffer(ids, _ID), places
    with (scratch / "entries").open("ab") as file:
        file.write(entries.tobytes())


def sort(scratch: Path, count: int) -> int:
    """Gives the number of pieces."""
    pieces = -(-count // _IN_A_PIECE)
    with (scratch / "entries").open("rb") as file:
        while data := file.read(_IN_A_PIECE * _ENTRY.itemsize):
            entries = np.frombuffer(data, _ENTRY)
            starts = np.ndarray(len(entries), ">u2", data, strides=_ENTRY.itemsize)
            piece_of = (starts.astype("u4") * pieces) >> 16
            for piece in range(pieces):
                with _entries_file(scratch, piece).open("ab") as part:
                    part.write(entries[piece_of == piece].tobytes())
    for piece in range(pieces):
        entries = np.fromfile(_entries_file(scratch, piece), _ENTRY)
        entries = entries[np.unique(entries["id"], return_index=True)[1]]  # The first of each.
        entries.tofile(_entries_file(scratch, piece))
        rows = np.empty(len(entries), _COPY_ROW)
        rows["columns"], rows["size"], rows["id"] = 1, ID_BYTES, entries["id"]
        copy_file(scratch, piece).write_bytes(COPY_START + rows.tobytes() + COPY_END)
    return pieces


def kept(scratch: Path, count: int, pieces: int) -> bytearray:
    """For each place, 1 if its fact is new."""
    is_new = bytearray(count)
    for piece in range(pieces):
        entries = np.fromfile(_entries_file(scratch, piece), _ENTRY)
        if (new := new_ids_file(scratch, piece)).exists():
            entries = entries[np.searchsorted(entries["id"], np.fromfile(new, _ID))]
        np.frombuffer(is_new, "u1")[entries["place"]] = 1
    return is_new


def _entries_file(scratch: Path, piece: int) -> Path:
    return scratch / f"{piece}.entries"
