"""A command's own way to the hub's database, whether or not a hub is running."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing

from hub.db.database import Database
from hub.db.private_cluster import PrivateCluster, url_of_running
from hub.entities.session import THE_HUB, Session, Transaction
from hub.errors import Conflict, NotFound
from hub.settings import Settings

# Whatever the server's own settings are: no time limits, and values as text that any server reads back.
_FOR_LONG_WORK = """
    SELECT set_config(name, value, true) FROM (VALUES
        ('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
        ('transaction_timeout', '0'), ('DateStyle', 'ISO'), ('extra_float_digits', '3')
    ) wanted(name, value) WHERE current_setting(name, true) IS NOT NULL
"""


@asynccontextmanager
async def database_of(settings: Settings) -> AsyncIterator[Database]:
    """A private cluster that no hub is running is started, and stopped again afterwards."""
    async with AsyncExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        elif not settings.postgres_folder.is_dir():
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
