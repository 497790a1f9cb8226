"""What a copy needs of each of its two ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from hub.metastore.constraints import BySort
from hub.metastore.statistics import ByPartition


@dataclass(frozen=True)
class WholeTable:
    table: Any
    statistics: list[Any]
    constraints: BySort


class Side(Protocol):
    """Tables are named `database.table`. What does not exist is None."""

    async def database_names(self) -> list[str]: ...

    async def database(self, name: str) -> Any: ...

    async def functions(self, database: str) -> dict[str, Any]: ...

    async def table_names(self, database: str) -> list[str]: ...

    async def table(self, name: str) -> WholeTable | None: ...

    async def partition_names(self, table: str) -> list[str]: ...

    async def partitions(self, table: Any, wanted: Sequence[str]) -> tuple[dict[str, Any], ByPartition]:
        """By name, and their column statistics."""

    def require_storable(self, table: Any, partition_names: Sequence[str]) -> None:
        """Raises for what it can tell beforehand that it would refuse."""

    async def objection(self, name: str) -> str | None:
        """Why this database or table must not be replaced here, if it must not."""

    async def is_mere_copy(self, name: str) -> bool:
        """Whether this database or table is an unchanged copy of the other end's, and so goes with it."""

    async def put_database(self, database: Any) -> None: ...

    async def put_function(self, function: Any, *, exists: bool) -> None: ...

    async def put_table(self, whole: WholeTable, old: WholeTable | None) -> None: ...

    async def put_constraints(self, whole: WholeTable) -> None: ...

    async def put_partitions(
        self, table: Any, added: list[Any], altered: list[Any], statistics: ByPartition
    ) -> None: ...

    async def remove_partitions(self, table: Any, gone: Sequence[str]) -> None: ...

    async def remove_function(self, database: str, name: str) -> None: ...

    async def remove(self, name: str) -> None: ...
