"""What a resolver has to work with."""

from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import strawberry
from strawberry.dataloader import DataLoader

from hub.db.database import Database
from hub.entities.session import Session
from hub.metastore.fabrics import Fabrics
from hub.projects.service import Projects

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


@dataclass(frozen=True)
class Services:
    database: Database
    fabrics: Fabrics
    projects: Projects


@dataclass
class Context:
    services: Services
    session: Session
    base_url: str
    _loaders: dict[Hashable, DataLoader[Any, Any]] = field(default_factory=dict)

    async def load(
        self, read: Callable[..., Awaitable[Mapping[K, V]]], key: K, *arguments: Hashable
    ) -> V | None:
        """One key's share of `read(tx, keys, *arguments)`, run once for all who ask in one turn."""

        async def batch(keys: list[K]) -> list[V | None]:
            async with self.session.read() as tx:
                found = await read(tx, set(keys), *arguments)
            return [found.get(key) for key in keys]

        if (read, arguments) not in self._loaders:
            # Nothing is cached, so a field after a mutation never shows what was true before it.
            self._loaders[read, arguments] = DataLoader(batch, cache=False, max_batch_size=5000)
        value: V | None = await self._loaders[read, arguments].load(key)
        return value


Info = strawberry.Info[Context, None]
