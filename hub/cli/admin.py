"""`weft admin`: what needs the hub's home and database, and no token."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from hub.cli.api import group
from hub.cli.output import AsJson, progress, show_record
from hub.errors import Unavailable

if TYPE_CHECKING:
    from hub.entities.session import Session
    from hub.settings import Settings

T = TypeVar("T")

admin = group("admin", "Rotate keys and get back in. Run these where the hub runs; it may go on serving.")


@admin.command()
def recover(
    user: Annotated[str | None, typer.Argument(help="Another user than `admin`, even a deleted one.")] = None,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="End the user's other tokens, sign-ins and password.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a user an admin of the hub again, with a new token."""
    from hub.access import admin as admins
    from hub.settings import Settings

    file = Settings().admin_token_file
    found, secret = _on_hub(lambda session, _: admins.recover(session.database, file, user, revoke=revoke))
    token = {"file": str(file)} if found.id == admins.ADMIN_ID else {"secret": secret}
    show_record({"user": found.name} | token, as_json)


@admin.command()
def rotate_key(
    forget_old: Annotated[
        bool, typer.Option("--forget-old", help="Remove the earlier keys, which earlier backups need.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Encrypt every secret and webhook URL under a new key."""
    from hub.catalog.secrets import Secrets

    done = _on_hub(lambda session, at: Secrets(at.secret_key_file).rotate(session, forget_old=forget_old))
    progress("Back up secret.key now: later backups need the new key.")
    show_record({"key": done.key_id, "values": done.values}, as_json)


@admin.command()
def rotate_authority(
    finish: Annotated[
        bool, typer.Option("--finish", help="Sign with the new authority, and remove the old one.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Replace the authority behind the metastores' TLS, in two steps."""
    from hub.entities import store
    from hub.secrets import certificates

    async def rotate(session: "Session", settings: "Settings") -> None:
        async with session.write() as tx:
            await store.lock(tx, store.HUB_ID)
            (certificates.retire_authority if finish else certificates.add_authority)(settings.authority_file)
            tx.record("authority_retired" if finish else "authority_added", store.HUB_ID)

    _on_hub(rotate)
    if not finish:
        progress("Give each cluster new files from `weft fabric conf`. Then run this with --finish.")
    show_record({"signing": "new" if finish else "old", "authorities": 1 if finish else 2}, as_json)


def _on_hub(work: Callable[["Session", "Settings"], Awaitable[T]]) -> T:
    import asyncio

    from hub.db.migrate import require_current
    from hub.entities.session import THE_HUB, Session
    from hub.operations.reaching import database_of
    from hub.server import wiring  # noqa: F401 - its derivers keep search in step with a change
    from hub.settings import Settings

    async def run(settings: Settings) -> T:
        async with database_of(settings) as database:
            async with database.autocommit() as connection:
                await require_current(connection)
            return await work(Session(database, THE_HUB), settings)

    try:
        return asyncio.run(run(Settings()))
    except OSError as error:
        raise Unavailable(
            f"{error.filename or 'The home'} cannot be used: {error.strerror}. "
            "Run this as the hub's OS user, with its WEFT_HOME."
        ) from None
