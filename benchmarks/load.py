"""Many metastore connections and GraphQL clients at once: no errors, flat memory, and a steady p99.

Run: python -m benchmarks.load [--seconds 600] [--connections 500] [--clients 50] [--rate 0.5] [--workers 1]

Every connection and client makes a call each two seconds on average, at random moments, as a user with
grants: 250 metastore calls and 25 GraphQL requests a second.
It exits with 1 if a claim does not hold. Linux only, since memory is read from /proc.
"""

import argparse
import os
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from pathlib import Path

from hive_metastore.ttypes import Database

from benchmarks.harness import print_table, scratch_hubs
from benchmarks.load_clients import DATABASE, PARTITIONS, Scene, graphql_load, thrift_load
from hub.agent.processes import family_of
from tests.support.access import user_with
from tests.support.hive import Fabric, partition, table

TABLES, PARTITIONED = 200, 20
COLUMNS = ",".join(f"column_{number} string" for number in range(20))
SLOWEST, MOST_GROWTH = 5, 1.05
# One client, whose requests never overlap.
IDLE_RATE = 20


def fill(hub):
    fabric = Fabric(hub)
    client = fabric.connect()
    client.create_database(Database(DATABASE))
    tables = [f"table_{number}" for number in range(TABLES)]
    for number, name in enumerate(tables):
        client.create_table(table(DATABASE, name, COLUMNS, keys="day int" * (number < PARTITIONED)))
    for name in tables[:PARTITIONED]:
        client.add_partitions([partition(DATABASE, name, str(day)) for day in range(PARTITIONS)])
    schema = hub.admin("query($name: String!) { schema(name: $name) { id } }", name=DATABASE)["id"]
    user = user_with(hub, ("use", fabric.id), ("read", fabric.id), ("read", schema), ("write", schema))
    datasets = [fabric.find(f"{DATABASE}.{name}")["dataset"]["id"] for name in tables]
    hub.sql("ANALYZE")
    return Scene(hub.url, user.token, fabric.name, fabric.port, tables, tables[:PARTITIONED], datasets)


def usage_of(hub):
    """MiB and CPU seconds, of the hub with its workers."""
    pages = ticks = 0
    for pid in (hub.process.pid, *family_of(hub.process.pid)):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        pages, ticks = pages + int(fields[21]), ticks + int(fields[11]) + int(fields[12])
    return pages * resource.getpagesize() / 2**20, ticks / os.sysconf("SC_CLK_TCK")


def percentile(tally, which):
    return statistics.quantiles(tally.times, n=100)[which - 1]


def row_of(name, count, tally, seconds):
    calls, times = len(tally.times), (f"{percentile(tally, which):.1f}" for which in (50, 99))
    return name, count, calls, round(calls / seconds), len(tally.errors), *times


def measure(hub, options):
    scene = fill(hub)
    # Apart, so that the Thrift clients' work is not counted in GraphQL's times.
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for warming in [
            pool.submit(graphql_load, scene, 20, 5, 5),
            pool.submit(thrift_load, scene, 20, 5, 5, PARTITIONS),
        ]:
            warming.result()
        idle = pool.submit(graphql_load, scene, 1, IDLE_RATE, options.idle_seconds).result()
        loads = [
            pool.submit(graphql_load, scene, options.clients, options.rate, options.seconds),
            pool.submit(thrift_load, scene, options.connections, options.rate, options.seconds, 10**6),
        ]
        samples, started = [usage_of(hub)], time.monotonic()
        while wait(loads, timeout=options.seconds / 100).not_done:
            samples.append(usage_of(hub))
        cores = (usage_of(hub)[1] - samples[0][1]) / (time.monotonic() - started)
    return idle, *(load.result() for load in loads), [memory for memory, _ in samples], cores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {
        "seconds": 600,
        "idle-seconds": 60,
        "connections": 500,
        "clients": 50,
        "workers": 1,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument(
        "--rate", type=float, default=0.5, help="Calls a second, of each connection and client."
    )
    options = parser.parse_args()
    with scratch_hubs(1, "--workers", str(options.workers)) as (_, (hub,)):
        # After the hub has started, which must see to its own.
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        idle, graphql, thrift, memory, cores = measure(hub, options)
        complaints = [
            line for line in hub.log.splitlines() if "ERROR" in line.upper() or "WARN" in line.upper()
        ]

    rows = [
        ("GraphQL, idle", 1, idle, options.idle_seconds),
        ("GraphQL, under load", options.clients, graphql, options.seconds),
        ("Thrift, under load", options.connections, thrift, options.seconds),
    ]
    print_table(
        ("", "Connections", "Calls", "A second", "Errors", "p50, ms", "p99, ms"),
        [row_of(*row) for row in rows],
    )
    fifth = len(memory) // 5
    early, late = statistics.median(memory[fifth : 2 * fifth]), statistics.median(memory[-fifth:])
    slowing = percentile(graphql, 99) / percentile(idle, 99)
    print(f"GraphQL's p99 under load is {slowing:.1f} times that when idle. The hub used {cores:.2f} cores.")
    print(f"Its memory was {early:.0f} MiB in the second fifth of the run, and {late:.0f} MiB in the last.")

    faults = [*idle.errors[:5], *graphql.errors[:5], *thrift.errors[:5], *complaints[:5]]
    for name, count, tally, seconds in rows[1:]:
        if len(tally.times) < 0.9 * count * options.rate * seconds:
            faults.append(f"{name}: the rate was not kept up.")
    if slowing > SLOWEST:
        faults.append(f"GraphQL's p99 is over {SLOWEST} times that when idle.")
    if late > MOST_GROWTH * early:
        faults.append(f"Memory grew by over {MOST_GROWTH - 1:.0%}.")
    if faults:
        sys.exit("FAILED\n" + "\n".join(faults))


if __name__ == "__main__":
    main()
