"""What the benchmarks share: a scratch Postgres, hubs on it, and fair timing."""

import os
import platform
import signal
import statistics
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from hub.db.private_cluster import PrivateCluster
from tests.support.hubs import Hub, run_sql, unique


@contextmanager
def scratch_hubs():
    """Gives a function that starts a hub, each on its own database in one Postgres."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="weft-", dir="/tmp") as name:
        folder, hubs = Path(name), []

        def url(database):
            return f"postgresql:///{database}?host={folder}/postgres/cluster&port=5432&user=weft"

        def start():
            database = unique("hub")
            run_sql(url("postgres"), f"CREATE DATABASE {database}")
            hubs.append(Hub(folder / database, url(database)))
            return hubs[-1].start()

        with closing(PrivateCluster(folder / "postgres")) as cluster:
            cluster.start()
            try:
                yield start
            finally:
                for hub in hubs:
                    hub.stop()


def medians(*calls, rounds, warm_up=10):
    """Milliseconds for each call. They take turns, so that a busy moment slows all alike."""
    times = [[] for _ in calls]
    for _ in range(warm_up + rounds):
        for call, taken in zip(calls, times, strict=True):
            started = time.perf_counter()
            call()
            taken.append(1000 * (time.perf_counter() - started))
    return [statistics.median(taken[warm_up:]) for taken in times]


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def print_machine():
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}, Python {platform.python_version()}\n"
    )
