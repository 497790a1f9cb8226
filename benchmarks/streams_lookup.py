"""Look-ups through GraphQL for a non-admin, on a view of a million rows in a dozen segments that Spark wrote.

Run: python -m benchmarks.streams_lookup [ROWS]
"""

import os
import random
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta

from pyspark.sql import SparkSession

from benchmarks.harness import print_table, scratch_hubs
from hub.workflows.streams.view_plan import SQL_SETTINGS, WRITE_OPTIONS, WRITE_SETTINGS
from tests.support.access import grant
from tests.support.hive import Fabric
from tests.support.segments import add_segment, plan_of
from tests.support.streams import Stream

HOURS, SEGMENTS, ROUNDS = 50, 12, 200
START = datetime(2031, 4, 9, tzinfo=UTC)
VIEW = """SELECT url, date_trunc('hour', at) AS hour, count(*) AS views, round(avg(ms), 1) AS ms,
    approx_count_distinct(visitor) AS visitors FROM {stream} GROUP BY ALL"""
LOOK_UP = """query($name: String!, $fabric: String!, $key: JSON, $since: DateTime, $until: DateTime) {
    lookUpView(name: $name, fabric: $fabric, key: $key, since: $since, until: $until) {
        rows freshness { completeUntil waitingFacts batchAt } } }"""


def write_segments(plan, rows, folder):
    """The batch segment has every row. Each later one has half as many, spread over all the keys."""
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    local = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    local |= {"spark.sql.warehouse.dir": str(folder / "warehouse"), "spark.driver.host": "127.0.0.1"}
    spark = (
        SparkSession.builder.master("local[2]")
        .config(map=local | SQL_SETTINGS | WRITE_SETTINGS)
        .getOrCreate()
    )
    for number in range(SEGMENTS):
        spark.range(0, rows, 2**number).selectExpr(
            f"concat('/page/', id div {HOURS}) AS url",
            f"timestamp_seconds({int(START.timestamp())} + id % {HOURS} * 3600) AS at",
            f"concat('visitor ', id % 1000 + {number}) AS visitor",
            "id % 900 AS ms",
        ).createOrReplaceTempView("facts")
        partials = spark.sql(plan.partial_sql).sortWithinPartitions(*(key.name for key in plan.keys))
        partials.write.options(**WRITE_OPTIONS).parquet(str(folder / str(number)))
    spark.stop()
    return [folder / str(number) for number in range(SEGMENTS)]


def main(rows):
    choose = random.Random(1)

    def url():
        return {"url": f"/page/{choose.randrange(rows // HOURS)}"}

    def hour(number):
        return (START + timedelta(hours=number)).isoformat()

    questions = {
        "the whole key": (1, ROUNDS, lambda: {"key": url() | {"hour": hour(choose.randrange(HOURS))}}),
        "a URL and a day": (24, ROUNDS, lambda: {"key": url(), "since": hour(12), "until": hour(36)}),
        "a URL": (HOURS, ROUNDS, lambda: {"key": url()}),
        "no key: the first page": (100, 20, dict),
    }
    with scratch_hubs(1) as (folder, (hub,)):
        fabric, user = Fabric(hub), hub.new_user()
        view = Stream(hub.admin, fabric.name).view("hourly", VIEW)
        grant(hub.admin, user.id, "read", f"dataset:{view}")
        for number, segment in enumerate(write_segments(plan_of(hub, view), rows, folder / "segments"), 1):
            add_segment(hub, view, number, segment)
        table = []
        for name, (expected, rounds, question) in questions.items():
            taken = []
            for _ in range(1 + rounds):
                started = time.perf_counter()
                found = user(LOOK_UP, name=view, fabric=fabric.name, **question())["rows"]
                taken.append(1000 * (time.perf_counter() - started))
                assert len(found) == expected
            figures = taken[0], statistics.median(taken[1:]), statistics.quantiles(taken[1:], n=20)[-1]
            table.append([name, expected, *(f"{figure:.0f}" for figure in figures)])
    print(f"A view of {rows:,} rows in {SEGMENTS} segments. The target by key is a p95 under 50 ms.\n")
    print_table(["Look-up", "Rows", "First, ms", "Median, ms", "p95, ms"], table)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
