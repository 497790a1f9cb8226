"""The limits of what the hub may touch."""

from collections.abc import Sequence
from pathlib import Path

from hub.files import locations

TRASH = ".trash"


class Roots:
    """A fabric's storage roots, less their trash folders and the hub's own files, given resolved."""

    def __init__(self, roots: Sequence[str], reserved: Sequence[Path]) -> None:
        self._roots = sorted(map(locations.resolve, roots), key=len, reverse=True)
        self._reserved = list(map(locations.of_path, reserved))

    def root_of(self, folder: str) -> str | None:
        """The root that a resolved location lies in, if the hub may create, move and delete it."""
        if folder in self._roots or TRASH in folder.split("/"):
            return None
        for own in self._reserved:
            if locations.is_within(folder, own) or locations.is_within(own, folder):
                return None
        return next((root for root in self._roots if locations.is_within(folder, root)), None)

    def allow(self, folder: str) -> bool:
        return self.root_of(folder) is not None

    def allow_move(self, source: str, target: str) -> bool:
        """Files are never carried from one store to another."""
        return (
            self.allow(source)
            and self.allow(target)
            and locations.origin_of(source) == locations.origin_of(target)
        )

    def allow_reading(self, folder: str) -> bool:
        """A table's own log may be read on this machine, or on a store that an admin has named."""
        if locations.is_local(folder):
            return not any(locations.is_within(folder, own) for own in self._reserved)
        return locations.origin_of(folder) in map(locations.origin_of, self._roots)
