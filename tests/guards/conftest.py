import pytest

from tests.guards.world import World
from tests.support.hubs import Hub
from tests.support.receivers import Hooks, Mailbox


@pytest.fixture(scope="module")
def world(short_folder, new_database_url, tmp_path_factory):
    """A hub of its own, where nothing else moves the facts' position and no lease runs out."""
    hub = Hub(short_folder / "guards", new_database_url(), WEFT_LEASE_SECONDS="3600")
    with Hooks() as hooks, Mailbox() as mailbox:
        try:
            yield World(hub.start(), tmp_path_factory.mktemp("guards"), hooks, mailbox)
        finally:
            hub.stop()
