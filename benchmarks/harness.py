"""What the benchmarks share: a scratch Postgres, and fair timing."""

import os
import platform
import re
import secrets
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from hub.db.private_cluster import PrivateCluster
from hub.db.programs import find_programs
from tests.support.hubs import Hub, run_sql, unique, wait_for


@contextmanager
def scratch_postgres():
    """A folder, and a function that gives a new database's URL. It is on TCP, the only way that Java takes."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="weft-", dir="/tmp") as name:
        folder, password = Path(name), secrets.token_hex()
        with closing(PrivateCluster(folder / "postgres")) as cluster:
            cluster.start()
            run_sql(cluster.url, f"ALTER USER weft PASSWORD '{password}'")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]

        def url(database):
            return f"postgresql://weft:{password}@127.0.0.1:{port}/{database}"

        def new_database():
            run_sql(url("postgres"), f"CREATE DATABASE {(database := unique('bench'))}")
            return url(database)

        data = folder / "postgres/cluster/data"
        (data / "pg_hba.conf").write_text("host all weft 127.0.0.1/32 scram-sha-256\n")
        for parent in (folder, folder / "postgres"):
            parent.chmod(0o711)
        command = [find_programs(None) / "postgres", "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", ""]
        with subprocess.Popen(command, user=data.stat().st_uid, cwd="/", stderr=subprocess.DEVNULL) as server:
            try:
                wait_for(
                    lambda: (
                        (data / "postmaster.pid").exists()
                        and "ready" in (data / "postmaster.pid").read_text()
                    )
                )
                yield folder, new_database
            finally:
                server.send_signal(signal.SIGINT)


@contextmanager
def scratch_hubs(count, *options):
    """A folder, and running hubs with a database each. It prints the machine first."""
    print_machine()
    with scratch_postgres() as (folder, new_database), ExitStack() as stack:
        hubs = [Hub(folder / f"hub_{number}", new_database()) for number in range(count)]
        for hub in hubs:
            stack.callback(hub.stop)
            hub.start(*options)
        yield folder, hubs


@contextmanager
def private_hub():
    """A folder, and a hub that will run its own Postgres. It is not started yet."""
    print_machine()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="weft-", dir="/tmp") as name:
        hub = Hub(Path(name, "home"))
        try:
            yield Path(name), hub
        except Exception:
            print(f"The hub's log ends with:\n{hub.log[-4000:] if hub.process else ''}")
            raise
        finally:
            hub.stop()
            if (hub.home / "postgres/cluster/data/postmaster.pid").exists():
                with closing(PrivateCluster(hub.home / "postgres")) as cluster:
                    cluster.start()  # That ends the one which a killed hub left.


def print_ledger(ledger):
    print_table(["Write", "Acknowledged"], sorted(ledger.acknowledged.items()))
    errors = Counter()
    for (writer, message), count in ledger.errors.items():
        errors[writer, re.sub(r"\S*\d\S*", "…", " ".join(message.split()))[:200]] += count
    print_table(["Writer", "Error", "Times"], [(*key, count) for key, count in sorted(errors.items())])


def medians(*calls, rounds, warm_up=10):
    """Milliseconds for each call. They take about ten turns each, so that a busy moment slows all alike."""
    times, turn = [[] for _ in calls], max(1, rounds // 10)
    for start in range(0, warm_up + rounds, turn):
        for call, taken in zip(calls, times, strict=True):
            for _ in range(min(turn, warm_up + rounds - start)):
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
