"""Each process's share of a hub's metrics."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from prometheus_client import ProcessCollector

from hub.db.database import Database
from hub.monitoring import calls
from hub.monitoring.board import POST_SECONDS, Board, Key, Numbers
from hub.server.tasks import in_background
from hub.settings import Settings

DURATION = "weft_request_duration_seconds"


class Reporter:
    def __init__(self, board: Board, database: Database, *, serves: bool) -> None:
        self._board, self._database, self._serves = board, database, serves
        self._process = ProcessCollector(registry=None)

    async def keep_posting(self) -> None:
        while True:
            await asyncio.to_thread(self._board.post, self._own())
            await asyncio.sleep(POST_SECONDS)

    async def of_all_processes(self) -> Numbers:
        return await asyncio.to_thread(self._board.sum_with, self._own())

    def _own(self) -> Numbers:
        totals: dict[Key, float] = {("weft_requests_total", *key): n for key, n in calls.OUTCOMES.items()}
        for key, durations in calls.DURATIONS.items():
            totals |= {(DURATION, *key, str(place)): value for place, value in enumerate(durations)}
        levels: dict[Key, float] = {("weft_connections", key): n for key, n in calls.OPEN_CONNECTIONS.items()}
        levels["weft_workers",] = int(self._serves)
        for pool, (taken, limit) in self._database.pool_use().items():
            levels["weft_pool_connections_in_use", pool] = taken
            levels["weft_pool_connections_limit", pool] = limit
        for family in self._process.collect():
            for sample in family.samples:
                (totals if family.type == "counter" else levels)[sample.name,] = sample.value
        return Numbers(totals, levels)


@asynccontextmanager
async def reporting(
    settings: Settings, database: Database, listener: socket.socket, *, serves: bool
) -> AsyncIterator[Reporter]:
    """Hubs may share a home, but not an address."""
    address, port = listener.getsockname()[:2]
    with closing(Board(settings.metrics_folder / f"{socket.gethostname()}-{address}-{port}")) as board:
        reporter = Reporter(board, database, serves=serves)
        async with in_background(reporter.keep_posting()):
            yield reporter
