"""The hourly round that deletes what is old. Any number of hubs may make it at once."""

import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from hub.access import admin, browsers
from hub.db.database import Database
from hub.errors import Unavailable
from hub.gitstore.repacking import repack_if_due
from hub.jobs import retention as jobs
from hub.jobs.alerts import outbox
from hub.jobs.errands import ending as errands
from hub.metastore import staging
from hub.metastore import upkeep as metastore
from hub.search import usage
from hub.settings import Settings

log = logging.getLogger(__name__)

INTERVAL = timedelta(hours=1)


async def clear_out(database: Database, settings: Settings) -> None:
    of_database = (
        partial(metastore.empty_trash, kept=timedelta(settings.keep_trash_days)),
        metastore.forget_events,
        # First, so that a batch of runs has little to take with it.
        partial(jobs.forget_logs, kept=timedelta(min(settings.keep_logs_days, settings.keep_runs_days))),
        partial(jobs.forget_runs, kept=timedelta(settings.keep_runs_days)),
        errands.forget_old,
        outbox.forget_old,
        browsers.forget_old,
        partial(admin.forget_ended_tokens, token_file=settings.admin_token_file),
        usage.forget_old,
        partial(staging.clear_abandoned, reserved=settings.own_files),
    )
    chores: list[Callable[[], Awaitable[None]]] = [
        *(partial(chore, database) for chore in of_database),
        *(partial(repack_if_due, folder) for folder in settings.repositories_folder.glob("*.git")),
    ]
    # One's trouble holds up no other.
    for chore in chores:
        try:
            await chore()
        except (Unavailable, OSError) as error:
            log.warning("%s", error)
        except Exception:
            log.exception("Something old could not be deleted.")
