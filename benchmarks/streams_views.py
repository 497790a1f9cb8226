"""How soon a fact shows in a view, and what a batch costs as the stream grows tenfold.

Run: python -m benchmarks.streams_views [FACTS]
"""

import statistics
import sys
import time
from datetime import UTC, datetime, timedelta

from benchmarks.harness import print_table, scratch_hubs
from hub.client import Client, errands
from tests.support.agents import default_cluster
from tests.support.hive import Fabric
from tests.support.hubs import wait_for
from tests.support.jobs import ended
from tests.support.layers import layers, start_batch
from tests.support.streams import Stream

ROUNDS, BATCH_ROUNDS, NEW_FACTS, AT_ONCE = 30, 3, 10_000, 100_000
START = datetime(2031, 4, 9, tzinfo=UTC)
SQL = """SELECT url, date_trunc('HOUR', at) AS hour, count(*) AS views, avg(ms) AS mean,
    approx_count_distinct(visitor) AS visitors FROM {stream} GROUP BY 1, 2"""
WARM = "mutation($id: ID!) { setCompute(entity: $id, input: {isWarm: true, idleSeconds: 3600}) { isWarm } }"


class Bench:
    """The facts fall in one day and 100 pages, so the view keeps its size as the stream grows."""

    def __init__(self, hub):
        self.api, fabric = hub.admin, Fabric(hub)
        self.api(WARM, id=default_cluster(self.api, fabric)["id"])
        self.stream, self.client, self.sent = (
            Stream(self.api, fabric.name),
            Client(hub.url, self.api.token),
            0,
        )
        self.view = self.stream.view("hourly", SQL)

    def append(self, count):
        for first in range(self.sent, self.sent + count, AT_ONCE):
            numbers = range(first, min(first + AT_ONCE, self.sent + count))
            times = ((START + timedelta(seconds=n * 7 % 86400)).isoformat() for n in numbers)
            self.stream.append(
                {"id": str(n), "at": at, "url": f"/{n % 100}", "visitor": f"v{n % 9973}", "ms": n % 1000}
                for n, at in zip(numbers, times, strict=True)
            )
        self.sent += count

    def is_current(self):
        state = layers(self.api, self.stream, self.view)
        return state["through"] == state["streamThrough"]

    def check(self):
        errand = errands.run_sql(self.client, self.stream.fabric, f"SELECT sum(views) FROM {self.view}")
        assert list(errands.rows_of(self.client, errand)) == [[self.sent]]

    def seconds_until_visible(self):
        began = time.perf_counter()
        self.append(100)
        wait_for(self.is_current, 600)
        taken = time.perf_counter() - began
        self.check()
        return taken

    def seconds_of_batch(self, *, full):
        self.append(NEW_FACTS)
        run = ended(self.api, start_batch(self.api, self.stream, self.view, full), 3600)
        assert run["status"] == "SUCCEEDED", run
        self.check()
        (attempt,) = run["tasks"][0]["attempts"]
        began, end = (datetime.fromisoformat(attempt[key]) for key in ("startedAt", "endedAt"))
        return (end - began).total_seconds()


def main():
    smaller = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with scratch_hubs(1, "--agent") as (_, (hub,)):
        bench = Bench(hub)
        print(f"The first fact, which waits for the agent and Spark: {bench.seconds_until_visible():.1f} s\n")
        delays = [bench.seconds_until_visible() for _ in range(ROUNDS)]
        row = [ROUNDS, f"{statistics.median(delays):.2f} s", f"{max(delays):.2f} s"]
        print_table(["Appends", "Median until visible", "Longest"], [row])
        layers(bench.api, bench.stream, bench.view, "stop")
        rows = []
        for size in (smaller, 10 * smaller):
            bench.append(size - bench.sent)
            bench.seconds_of_batch(full=False)
            incremental, full = (
                statistics.median(bench.seconds_of_batch(full=is_full) for _ in range(BATCH_ROUNDS))
                for is_full in (False, True)
            )
            rows.append([f"{size:,}", f"{incremental:.2f} s", f"{full:.2f} s"])
        print_table(["Facts", f"Incremental, {NEW_FACTS:,} new", "Full"], rows)


if __name__ == "__main__":
    main()
