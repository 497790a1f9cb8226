"""Who is acting, and the transactions in which they read, write and leave facts."""

from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Executable, Table
from sqlalchemy.ext.asyncio import AsyncConnection

from hub.db.database import Database
from hub.db.metadata import AnyRow
from hub.db.text import dump_json

# The head's row stays locked until commit. So positions and times follow commit order and have no
# gaps, and a reader that has seen a position can never meet an earlier one later.
_APPEND_FACTS = """
    WITH head AS (
        UPDATE fact_head
        SET position = position + $1, at = greatest(at + interval '1 microsecond', clock_timestamp())
        RETURNING position, at
    )
    INSERT INTO facts (position, at, actor_id, token_id, action, entity_id, fabric_id, aspect, version, data)
    SELECT head.position - $1 + fact.number, head.at, $2, $3,
           fact.action, fact.entity_id, fact.fabric_id, fact.aspect, fact.version, fact.data
    FROM head, jsonb_to_recordset($4) AS fact(
        number int, action text, entity_id uuid, fabric_id uuid, aspect text, version int, data jsonb
    )
"""


@dataclass(frozen=True, slots=True)
class Caller:
    user_id: UUID | None
    name: str
    token_id: UUID | None = None
    # Above 0 for a restricted Spark, which takes a table as it is only from those trusted this far.
    least_trust: int = 0


# For the hub's own upkeep. It holds no grants, so nothing gated is open to it.
THE_HUB = Caller(None, "the hub")


class Change(NamedTuple):
    """A fact that its transaction has yet to commit."""

    action: str
    entity_id: UUID
    data: Any
    fabric_id: UUID | None
    aspect: str | None
    version: int | None


# Brings derived data in step with a transaction's changes, as it ends. They run in this order, and so take
# their locks in it: after all others, and before the log's head.
DERIVERS: list[Callable[["Transaction", Sequence[Change]], Awaitable[None]]] = []


class Transaction:
    def __init__(self, connection: AsyncConnection, caller: Caller, *, is_writing: bool) -> None:
        self._is_writing = is_writing
        self.connection = connection
        self.caller = caller
        # For pure work that it would otherwise do twice, as when a push is judged and then indexed.
        self.memo: dict[Hashable, Any] = {}
        self._changes: list[Change] = []
        self._last_statements: list[tuple[Any, ...]] = []
        self._asyncpg: Any = None

    async def run(self, statement: Executable, parameters: Any = None) -> None:
        await self.connection.execute(statement, parameters)

    async def rows(self, statement: Executable, parameters: Any = None) -> Sequence[AnyRow]:
        return (await self.connection.execute(statement, parameters)).all()

    async def row(self, statement: Executable, parameters: Any = None) -> AnyRow | None:
        return (await self.connection.execute(statement, parameters)).first()

    async def values(self, statement: Executable, parameters: Any = None) -> list[Any]:
        return list(await self.connection.scalars(statement, parameters))

    async def value(self, statement: Executable, parameters: Any = None) -> Any:
        return await self.connection.scalar(statement, parameters)

    async def fetch(self, sql: str, *arguments: Any) -> list[Any]:
        """On asyncpg itself, for hot paths."""
        rows: list[Any] = await (await self.driver()).fetch(sql, *arguments)
        return rows

    async def copy(self, table: Table, rows: Sequence[Sequence[Any]]) -> None:
        await (await self.driver()).copy_records_to_table(
            table.name, records=rows, columns=table.columns.keys()
        )

    async def copy_binary(self, table: Table, data: bytes) -> None:
        """Rows that are in the binary form of COPY already."""
        await (await self.driver()).copy_to_table(table.name, source=memoryview(data), format="binary")

    def finish_with(self, sql: str, *arguments: Any) -> None:
        """Runs a statement after the facts, when no other transaction can commit first."""
        self._last_statements.append((sql, *arguments))

    def record(
        self,
        action: str,
        entity_id: UUID,
        data: Any = None,
        *,
        fabric_id: UUID | None = None,
        aspect: str | None = None,
        version: int | None = None,
    ) -> None:
        """Notes a fact, to be appended as the transaction commits. `data` must hold no secret."""
        self._changes.append(Change(action, entity_id, data, fabric_id, aspect, version))

    async def driver(self) -> Any:
        """The connection as asyncpg has it."""
        if self._asyncpg is None:
            self._asyncpg = (await self.connection.get_raw_connection()).driver_connection
            if not self._asyncpg.is_in_transaction() and self._is_writing:
                # SQLAlchemy sends BEGIN only with its own first statement.
                await self.connection.exec_driver_sql("SELECT")
        return self._asyncpg

    async def _finish(self) -> None:
        if self._changes:
            for derive in DERIVERS:
                await derive(self, self._changes)
            facts = [
                change._asdict()
                | {"number": number, "entity_id": str(change.entity_id)}
                | {"fabric_id": change.fabric_id and str(change.fabric_id)}
                for number, change in enumerate(self._changes, 1)
            ]
            await self.fetch(
                _APPEND_FACTS, len(facts), self.caller.user_id, self.caller.token_id, dump_json(facts)
            )
        for statement in self._last_statements:
            await self.fetch(*statement)


@dataclass(frozen=True, slots=True)
class Session:
    """One caller's way to the database."""

    database: Database
    caller: Caller

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Transaction]:
        async with self.database.autocommit() as connection:
            yield Transaction(connection, self.caller, is_writing=False)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        async with self.database.transaction() as connection:
            transaction = Transaction(connection, self.caller, is_writing=True)
            yield transaction
            await transaction._finish()
