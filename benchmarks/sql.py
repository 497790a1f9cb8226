"""What a query through the hub costs beyond the same query in Spark directly, both warm.

Run: python -m benchmarks.sql
"""

import os
import sys
import time

from pyspark.sql import SparkSession

from benchmarks.harness import medians, print_table, scratch_hubs
from hub.client import Client, errands
from tests.support.access import user_with
from tests.support.hive import Fabric

ROUNDS = 40
SET_UP = """CREATE DATABASE shop;
CREATE TABLE shop.orders AS SELECT id, id % 1000 AS customer, CAST(id % 977 AS decimal(9,2)) AS amount FROM range(1000000);
CREATE TABLE shop.customers AS SELECT id, concat('region ', id % 10) AS region FROM range(1000)"""
QUERIES = {
    "SELECT 1": "SELECT 1",
    "A join and an aggregate of a million rows": "SELECT region, sum(amount) FROM shop.orders o JOIN shop.customers c ON c.id = customer GROUP BY region ORDER BY region",
    "1,000 rows": "SELECT * FROM shop.orders LIMIT 1000",
}


def direct_spark(fabric, folder):
    """With the same cores, and the settings that a stock Spark has."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.hadoop.hive.metastore.uris": fabric.uri,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": str(folder / "spark-warehouse"),
    }
    return SparkSession.builder.master("local[*]").config(map=settings).enableHiveSupport().getOrCreate()


def compare(spark, hub, fabric, token, sql):
    with Client(hub.url, token) as client:

        def through_the_hub():
            return list(errands.rows_of(client, errands.run_sql(client, fabric.name, sql)))

        assert len(through_the_hub()) == len(spark.sql(sql).collect())
        return medians(lambda: spark.sql(sql).collect(), through_the_hub, rounds=ROUNDS)


def main():
    with scratch_hubs(1, "--agent") as (folder, (hub,)):
        fabric, started = Fabric(hub), time.perf_counter()
        with Client(hub.url, hub.admin.token) as client:
            errands.run_sql(client, fabric.name, "SELECT 1")
            print(
                f"The first query, which starts the agent and Spark: {time.perf_counter() - started:.1f} s\n"
            )
            errands.run_sql(client, fabric.name, SET_UP)
        spark, rows = direct_spark(fabric, folder), []
        for who, api in (
            ("May run code", hub.admin),
            ("Restricted", user_with(hub, ("read", "schema:shop"))),
        ):
            for name, sql in QUERIES.items():
                direct, through = compare(spark, hub, fabric, api.token, sql)
                rows.append([name, who, *(f"{ms:.0f} ms" for ms in (direct, through, through - direct))])
        spark.stop()
        print_table(["Query", "Caller", "Spark directly", "Through the hub", "More"], rows)


if __name__ == "__main__":
    main()
