"""A view's live segments cover its stream's batches from the first on, with no gap and no overlap."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

# Merging delays the facts that come with it, so larger segments are left to the batch layer.
_LARGEST_MERGED = 32 * 2**20


class Tile(NamedTuple):
    """The batches above `after`, up to `through`."""

    id: UUID
    after: int
    through: int
    is_batch: bool = False
    size: int = 0


def next_for_speed(live: Sequence[Tile], head: int, cut_offs: Collection[int]) -> tuple[list[Tile], int]:
    """The last segments, to be merged with the batches that follow them, and how far to go.

    Each that is left covers at least twice as many batches as the next, so they are few. The new one
    straddles no cut-off of a batch under way.
    """
    after = live[-1].through if live else 0
    through = min([head, *(cut for cut in cut_offs if cut > after)])
    merged: list[Tile] = []
    for tile in reversed(live):
        is_small = tile.through - tile.after < 2 * (through - tile.through) and tile.size <= _LARGEST_MERGED
        if tile.is_batch or tile.through in cut_offs or not is_small:
            break
        merged.insert(0, tile)
    return merged, through


def replaced_by(live: Sequence[Tile], new: Tile, merged: Collection[UUID]) -> list[Tile] | None:
    """None if it no longer fits, or was made from a segment that has been replaced."""
    inside = [tile for tile in live if tile.through > new.after and tile.after < new.through]
    fits = new.after <= (live[-1].through if live else 0) and all(
        new.after <= tile.after and tile.through <= new.through for tile in inside
    )
    # Only a batch may take a batch's place: it may have healed what the speed layer's segments held.
    yields = not new.is_batch and any(tile.is_batch for tile in inside)
    return inside if fits and not yields and {tile.id for tile in inside} >= set(merged) else None
