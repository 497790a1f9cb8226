"""Brings the database to the schema of this code."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import ProgrammingError
from sqlalchemy.ext.asyncio import AsyncConnection

from hub.db.database import Database
from hub.errors import Conflict, NotFound, Unavailable
from hub.settings import bundled

_LOCK = int.from_bytes(b"weft")


async def migrate(database: Database) -> None:
    """One transaction under a lock: hubs that start together migrate once, and a failure changes nothing."""
    async with database.transaction() as connection:
        await lock(connection)
        await upgrade(connection)


async def lock(connection: AsyncConnection) -> None:
    await connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))


async def upgrade(connection: AsyncConnection, revision: str = "head") -> None:
    """For the holder of the lock."""
    await connection.run_sync(_known_revision)
    try:
        await connection.run_sync(lambda own: command.upgrade(_config(own), revision))
    except ProgrammingError as error:
        raise Unavailable(
            f"The hub cannot set up its tables: {error.orig}. "
            "Give it a database of its own, in which its user may create tables."
        ) from None


async def stored_revision(connection: AsyncConnection) -> str:
    if revision := await connection.run_sync(_known_revision):
        return revision
    raise NotFound("No hub has used this database. Set WEFT_HOME, and WEFT_DATABASE_URL, as for the hub.")


async def require_current(connection: AsyncConnection) -> None:
    if await stored_revision(connection) != revisions()[0]:
        raise Conflict("The database is of an older Weft. Start the hub once, which migrates it.")


def revisions() -> list[str]:
    """The newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config(None)).walk_revisions()]


def _config(connection: Connection | None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    return config


def _known_revision(connection: Connection) -> str | None:
    stored, known = MigrationContext.configure(connection).get_current_revision(), revisions()
    if stored is not None and stored not in known:
        raise Conflict(
            f"The database is newer than this code: its schema is at revision {stored}, and this Weft knows "
            f"those up to {known[0]}. Upgrade Weft, or point it at another database."
        )
    return stored
