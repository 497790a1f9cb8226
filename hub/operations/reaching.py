"""A command's own way to the hub's database, whether or not a hub is running."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import Any, TypeVar

from hub.db.database import Database
from hub.db.private_cluster import PrivateCluster, url_of_running
from hub.entities.session import THE_HUB, Session, Transaction
from hub.errors import Conflict, NotFound, Unavailable
from hub.settings import Settings

T = TypeVar("T")

# Whatever the server's own settings are: no time limits, and values as text that any server reads back.
_FOR_LONG_WORK = """
    SELECT set_config(name, value, true) FROM (VALUES
        ('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
        ('transaction_timeout', '0'), ('DateStyle', 'ISO'), ('extra_float_digits', '3')
    ) wanted(name, value) WHERE current_setting(name, true) IS NOT NULL
"""


def run(work: Coroutine[Any, Any, T]) -> T:
    try:
        return asyncio.run(work)
    except OSError as error:
        raise Unavailable(
            f"Weft cannot use {error.filename or 'a file'}: {error.strerror or error}. "
            "Check the path and the room on its disk, and run this as the hub's OS user."
        ) from None


def on_database(work: Callable[[Database, Settings], Awaitable[T]]) -> T:
    async def connect_and_work(settings: Settings) -> T:
        async with _database_of(settings) as database:
            return await work(database, settings)

    return run(connect_and_work(Settings()))


@asynccontextmanager
async def _database_of(settings: Settings) -> AsyncIterator[Database]:
    """A private cluster that no hub is running is started, and stopped again afterwards."""
    async with AsyncExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        elif not (settings.postgres_folder / "cluster/data").is_dir():
            raise NotFound(
                f"{settings.home} holds no database. Set WEFT_HOME, and WEFT_DATABASE_URL, as for the hub."
            )
        else:
            try:
                cluster = stack.enter_context(closing(PrivateCluster(settings.postgres_folder)))
            except Conflict:
                url = stack.enter_context(url_of_running(settings.postgres_folder))
            else:
                await asyncio.to_thread(cluster.start)
                url = cluster.url
        async with connected(url) as database:
            yield database


@asynccontextmanager
async def connected(url: str) -> AsyncIterator[Database]:
    database = Database(url)
    try:
        await database.check()
        yield database
    finally:
        await database.close()


@asynccontextmanager
async def long_transaction(database: Database, *first: str) -> AsyncIterator[Transaction]:
    """Sees the database as it is just after the `first` statements, which must read nothing."""
    async with Session(database, THE_HUB).write() as tx:
        for statement in ("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", *first, _FOR_LONG_WORK):
            await tx.connection.exec_driver_sql(statement)
        yield tx
