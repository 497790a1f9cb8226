"""What the hub and a worker leave for each other in an append's scratch folder."""

from pathlib import Path

# Postgres's binary COPY. A row is the number of columns, the id's length, and the id.
COPY_START, COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
COPY_ROW_BYTES = 2 + 4 + 16


def body_file(scratch: Path) -> Path:
    return scratch / "body"


def copy_file(scratch: Path, piece: int) -> Path:
    return scratch / f"{piece}.copy"


def new_ids_file(scratch: Path, piece: int) -> Path:
    return scratch / f"{piece}.new"
