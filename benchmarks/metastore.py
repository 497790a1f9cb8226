"""Weft's metastore against Apache Hive Metastore, on one Postgres in one run.

Run: python -m benchmarks.metastore [peer] [spark] [million]

It needs Debian's libpostgresql-jdbc-java. Weft's client signs in with the token of a user who is no admin.
"""

import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from hive_metastore.ttypes import Database, Partition

from benchmarks.harness import medians, print_machine, print_table, scratch_postgres
from benchmarks.wire import Wire, calls_per_second, message
from tests.support import hive, reference_hms
from tests.support.access import user_with
from tests.support.hubs import Hub, run_sql

COLUMNS = ",".join(f"column_{n} string" for n in range(20))
KEYS = "day date,site int"
SITES = 100
ONE_DAY = 'day = "2031-01-08"'
PARQUET = "org.apache.hadoop.hive.ql.io.parquet"

SPARK_CLIENT = """
import statistics, sys, time
from pyspark.sql import SparkSession
settings = {"spark.hadoop.hive.metastore.uris": sys.argv[1], "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
spark = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
catalog, times = spark._jsparkSession.sharedState().externalCatalog(), []
for _ in range(15):
    started = time.perf_counter()
    assert catalog.listPartitions("bench", "wide", spark._jvm.scala.Option.empty()).size() == 10_000
    times.append(time.perf_counter() - started)
print(1000 * statistics.median(times[5:]))
"""


@dataclass
class Server:
    port: int
    pid: int
    token: str | None = None

    def __post_init__(self):
        self.wire = self.connect()
        self.wire.checked("create_database", Database("bench"))
        self.folder = hive.folder(self.wire.checked("get_database", "bench")[0].locationUri)

    def connect(self):
        return Wire(self.port, self.token)

    def peak_megabytes(self):
        status = dict(
            line.split(":", 1) for line in Path(f"/proc/{self.pid}/status").read_text().splitlines()
        )
        return int(status["VmHWM"].split()[0]) / 1024

    def create(self, name, **options):
        self.wire.checked("create_table", table(name, **options))

    def batch(self, name, first_day, days, *, with_folders=True):
        """A prepared add_partitions, and its reply's size. Apache's mkdir is slow, so the folders are made first."""
        keys = [
            (str(date(2031, 1, 1) + timedelta(day)), str(site))
            for day in range(first_day, first_day + days)
            for site in range(SITES)
        ]
        for day, site in keys if with_folders else ():
            (self.folder / name / f"day={day}/site={site}").mkdir(parents=True)
        stored = descriptor()
        return message(
            "add_partitions", [Partition(list(key), "bench", name, sd=stored, parameters={}) for key in keys]
        ), 34


def descriptor():
    stored = hive.descriptor(COLUMNS)
    stored.inputFormat, stored.outputFormat = (
        f"{PARQUET}.MapredParquet{way}putFormat" for way in ("In", "Out")
    )
    stored.serdeInfo.serializationLib = f"{PARQUET}.serde.ParquetHiveSerDe"
    return stored


def table(name, keys=KEYS, location=None):
    made = hive.table("bench", name, keys=keys, kind="EXTERNAL_TABLE" if location else "MANAGED_TABLE")
    made.sd = descriptor()
    made.sd.location = location
    return made


def in_turn(server, requests):
    pending = iter(requests)
    return lambda: server.wire.exchange(*next(pending))


def against_apache(weft, apache):
    servers, rows = (weft, apache), []

    def note(work, times):
        rows.append(
            [work, f"{times[0]:.2f} ms", f"{times[1]:.2f} ms", f"{times[1] / times[0]:.1f} times faster"]
        )

    loads = [
        (
            [s.connect() for _ in range(8)],
            message("get_table", "bench", "wide"),
            s.wire.checked("get_table", "bench", "wide")[1],
        )
        for s in servers
    ]
    for load in loads:
        calls_per_second(*load, seconds=30 if load is loads[1] else 2)  # The JVM needs this long to compile.
    rates = [
        statistics.median(r)
        for r in zip(*([calls_per_second(*load, seconds=2) for load in loads] for _ in range(5)), strict=True)
    ]
    rows.append(
        [
            "get_table, 8 connections",
            *(f"{rate:,.0f}/s" for rate in rates),
            f"{rates[0] / rates[1]:.1f} times the calls",
        ]
    )

    listings = (s.wire.repeatable("get_partitions", "bench", "wide", -1, expect=10_000) for s in servers)
    note("get_partitions, 10,000 of 20 columns", medians(*listings, rounds=20, warm_up=15))
    filters = (
        s.wire.repeatable("get_partitions_by_filter", "bench", "wide", ONE_DAY, -1, expect=100)
        for s in servers
    )
    note("get_partitions_by_filter, 100 of 10,000", medians(*filters, rounds=300, warm_up=700))

    for server in servers:
        server.create("growing")
    note(
        "add_partitions, 1,000",
        medians(
            *(in_turn(s, [s.batch("growing", 10 * n, 10) for n in range(8)]) for s in servers),
            rounds=7,
            warm_up=1,
        ),
    )

    def creations(server):
        for number in range(1000):
            (server.folder / f"t{number}").mkdir()
            yield message("create_table", table(f"t{number}", keys="")), 25

    note("create_table", medians(*(in_turn(s, list(creations(s))) for s in servers), rounds=300, warm_up=700))
    peaks = [server.peak_megabytes() for server in servers]
    rows.append(
        [
            "Peak memory of the process",
            *(f"{peak:.0f} MiB" for peak in peaks),
            f"{peaks[0] / peaks[1]:.2f} of it",
        ]
    )
    print_table(["Work", "Weft", "Apache", "Weft against Apache"], rows)


def as_spark_sees_them(weft, apache):
    def listing(server):
        command = [sys.executable, "-c", SPARK_CLIENT, f"thrift://127.0.0.1:{server.port}"]
        environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
        return float(
            subprocess.check_output(command, cwd=server.folder, env=environment, stderr=subprocess.DEVNULL)
        )

    ours, theirs = listing(weft), listing(apache)
    print_table(
        ["Work", "Weft", "Apache", "Weft against Apache"],
        [
            [
                "10,000 partitions in Spark",
                f"{ours:.0f} ms",
                f"{theirs:.0f} ms",
                f"{theirs / ours:.1f} times faster",
            ]
        ],
    )


def with_a_million(weft):
    weft.create("million", location="s3a://elsewhere/million")
    for first_day in range(0, 10_000, 100):
        weft.wire.exchange(*weft.batch("million", first_day, 100, with_folders=False))
    rows = []
    for label, text in (("the first key", ONE_DAY), ("both keys", 'day < "2031-04-11" and site = 7')):
        small, large = medians(
            *(
                weft.wire.repeatable("get_partitions_by_filter", "bench", name, text, -1, expect=100)
                for name in ("wide", "million")
            ),
            rounds=200,
        )
        rows.append(
            [
                f"A filter for 100, on {label}",
                f"{small:.2f} ms",
                f"{large:.2f} ms",
                f"{large / small:.2f}",
            ]
        )
    print_table(["Work", "10,000 partitions", "1,000,000 partitions", "Ratio"], rows)

    other, waits, is_done = weft.connect(), [], threading.Event()
    request, size = message("get_table", "bench", "wide"), other.checked("get_table", "bench", "wide")[1]

    def look_up():
        while not is_done.wait(0.005):
            waits.append(medians(partial(other.exchange, request, size), rounds=1, warm_up=0)[0])

    Path(f"/proc/{weft.pid}/clear_refs").write_text("5")  # Starts the peak afresh.
    before, bystander, lister = weft.peak_megabytes(), threading.Thread(target=look_up), weft.connect()
    bystander.start()
    started, received, tail = time.perf_counter(), 0, b""
    # A second call marks the end, since the first one's size is not known.
    lister.socket.sendall(message("get_partitions", "bench", "million", -1) + message("flushCache"))
    while b"flushCache" not in tail:
        count = lister.socket.recv_into(lister.buffer)
        received, tail = received + count, tail[-40:] + bytes(lister.buffer[max(0, count - 40) : count])
    is_done.set()
    bystander.join()
    print(
        f"Listing all: {received / 2**20:,.0f} MiB in {time.perf_counter() - started:.1f} s. The hub's memory grew by "
        f"{weft.peak_megabytes() - before:.0f} MiB. Another client's get_table took {statistics.median(waits):.1f} ms, and {max(waits):.0f} ms at worst."
    )


def main(parts):
    print_machine()
    with scratch_postgres() as (folder, new_database), ExitStack() as stack:
        urls = new_database(), new_database()
        hub = Hub(folder / "hub", urls[0]).start()
        stack.callback(hub.stop)
        fabric = hive.Fabric(hub)
        servers = [Server(fabric.port, hub.process.pid, user_with(hub, ("create", fabric.id)).token)]
        if parts & {"peer", "spark"}:
            uri = reference_hms.start(folder / "apache", urls[1])
            stack.callback(reference_hms.stop, folder / "apache")
            servers.append(Server(urlsplit(uri).port, int((folder / "apache/pid").read_text())))
        for server in servers:
            server.create("wide")
            for first_day in range(0, 100, 10):
                server.wire.exchange(*server.batch("wide", first_day, 10))
        for url in urls:
            run_sql(url, "ANALYZE")
        if "peer" in parts:
            against_apache(*servers)
        if "spark" in parts:
            as_spark_sees_them(*servers)
        if "million" in parts:
            with_a_million(servers[0])


if __name__ == "__main__":
    main(set(sys.argv[1:]) or {"peer", "spark", "million"})
