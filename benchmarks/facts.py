"""What facts take on disk, for each kind of change, and in a year of a busy hub.

python -m benchmarks.facts [--copies 1000]

Each change is made on a hub. Its facts are then copied many times into a table with the same indexes.
"""

import argparse

from benchmarks.harness import print_table, scratch_hubs
from tests.support import hive, jobs
from tests.support.repos import Project

SAMPLES = 10
COLUMNS = ", ".join(f"column_number_{number} string" for number in range(20))
_COPY = """
    INSERT INTO copied SELECT position + n * 100000::bigint, at + n * interval '1 hour', actor_id, token_id, action,
        md5(entity_id || (n % 100)::text)::uuid, fabric_id, aspect, version + n * 1000, data
    FROM generate_series(1, $2::int) n, facts WHERE position > $1 ORDER BY 1
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=1000)
    copies = parser.parse_args().copies
    with scratch_hubs(1) as (folder, (hub,)):
        fabric, project = hive.Fabric(hub), Project(hub, folder)
        client, agent, job = fabric.connect(), jobs.FakeAgent(hub, fabric), jobs.save_job(project)
        database = hive.new_database(client)

        def create(number):
            client.create_table(hive.table(database, f"t{number}", COLUMNS, "day string"))

        def alter(number):
            table = client.get_table(database, f"t{number}")
            table.parameters["totalSize"] = "123456"
            client.alter_table(database, f"t{number}", table)

        def add(number):
            client.add_partition(hive.partition(database, f"t{number}", "2031-01-01"))

        def run(_):
            jobs.start(hub.admin, job, fabric)
            agent.do()

        def save(number):
            project.save({f"workflows/w/steps/s{number}.sql": "SELECT 1"})

        rows, year = [], 0
        for name, daily, change in (
            ("Creating a table of 20 columns", 500, create),
            ("Altering it", 5000, alter),
            ("Adding a partition", 20_000, add),
            ("A run that writes no dataset", 5000, run),
            ("A commit to a workflow", 200, save),
        ):
            before = hub.last_position()
            for number in range(SAMPLES):
                change(number)
            hub.sql("CREATE TABLE copied (LIKE facts INCLUDING ALL)")
            hub.sql(_COPY, before, copies)
            size = hub.sql("SELECT pg_total_relation_size('copied')")[0][0] / SAMPLES / copies
            hub.sql("DROP TABLE copied")
            year += (yearly := size * daily * 365 / 1e9)
            facts = (hub.last_position() - before) / SAMPLES
            rows.append((name, f"{facts:g}", f"{size:,.0f}", f"{daily:,}", f"{yearly:.2f} GB"))
        print_table(
            ["Change", "Facts", "Bytes", "Times a day", "In a year"],
            [*rows, ("All", "", "", "", f"{year:.1f} GB")],
        )


if __name__ == "__main__":
    main()
