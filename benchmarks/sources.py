"""A table that is mapped to PostgreSQL, against Spark's own JDBC reader and writer in the same task.

Run: python -m benchmarks.sources [ROWS]
"""

import json
import re
import sys

from benchmarks.harness import print_table, scratch_hubs
from tests.support.agents import python
from tests.support.databases import Postgres, register
from tests.support.hive import Fabric
from tests.support.jobs import ended, log_of, save_job, start
from tests.support.repos import Project

SCRIPT = """
import json, statistics, time
from hub.runtime.asking import ask
options = ask("jdbc_table", table="crm.t")["options"]
own = lambda: spark.read.format("jdbc").load(dbtable="t", **options)
mapped = lambda: spark.table("crm.t")
scan = lambda rows: rows.write.format("noop").mode("append").save()
rows = own().localCheckpoint()
pairs = {
    "One row by its key": [lambda read=read: read().where("id = 7").collect() for read in (mapped, own)],
    "All rows": [lambda read=read: scan(read()) for read in (mapped, own)],
    "Overwriting them": [
        lambda: rows.write.insertInto("crm.copy", overwrite=True),
        lambda: rows.write.format("jdbc").save(mode="overwrite", dbtable="copy", truncate=True, **options),
    ],
}
def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
for name, calls in pairs.items():
    rounds = [[seconds(call) for call in calls] for _ in range(4)][1:]
    print("figures", json.dumps([name, *map(statistics.median, zip(*rounds))]))
"""


def main(count):
    with scratch_hubs(1, "--agent") as (folder, (hub,)), Postgres().running() as server:
        remote = server.new_database(
            f"""CREATE TABLE t AS SELECT n AS id, md5(n::text) AS name, (n / 7.0)::numeric(12,2) AS amount,
                now() AS at FROM generate_series(1, {count}) n;
            CREATE TABLE copy (LIKE t); CREATE INDEX ON t (id)"""
        )
        fabric = Fabric(hub)
        register(hub.admin, fabric, server.new_source(hub.admin, remote), "crm")
        run = start(hub.admin, save_job(Project(hub, folder), python("timed", SCRIPT)), fabric)
        assert ended(hub.admin, run, 1800)["status"] == "SUCCEEDED", log_of(hub.admin, run)
        figures = map(json.loads, re.findall(r"figures (\[.*)", log_of(hub.admin, run)))
        print_table(
            [f"Of {count:,} rows", "Mapped", "Spark's JDBC", "Ratio"],
            [[name, f"{ours:.3f} s", f"{own:.3f} s", f"{ours / own:.2f}"] for name, ours, own in figures],
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
