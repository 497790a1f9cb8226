"""Which other hub processes use this database. Only a hint: no change is right or wrong because of it."""

from uuid import uuid4

from hub.db.database import Database

_PREFIX = "weft hub "
_OTHERS = f"""
    SELECT DISTINCT application_name FROM pg_stat_activity
    WHERE datname = current_database() AND application_name LIKE '{_PREFIX}%'
      AND application_name <> current_setting('application_name')
"""


def new_name() -> str:
    return _PREFIX + uuid4().hex[:12]


async def others(database: Database) -> set[str]:
    return {name for (name,) in await database.fetch(_OTHERS)}
