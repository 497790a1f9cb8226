"""Brings the database to the schema of this code."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import ProgrammingError

from hub.db.database import Database
from hub.errors import Conflict, Unavailable
from hub.settings import bundled

_LOCK = int.from_bytes(b"weft")


async def migrate(database: Database) -> None:
    """One transaction under a lock: hubs that start together migrate once, and a failure changes nothing."""
    async with database.transaction() as connection:
        await connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
        try:
            await connection.run_sync(_upgrade)
        except ProgrammingError as error:
            raise Unavailable(
                f"The hub cannot set up its tables: {error.orig}. "
                "Give it a database of its own, in which its user may create tables."
            ) from None


def _upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    stored = MigrationContext.configure(connection).get_current_revision()
    if stored is not None and stored not in {script.revision for script in scripts.walk_revisions()}:
        raise Conflict(
            f"The database is newer than this code: its schema is at revision {stored}, and this Weft knows "
            f"those up to {scripts.get_current_head()}. Upgrade Weft, or point it at another database."
        )
    command.upgrade(config, "head")
