import csv

import pytest

from hub.runtime.job import Job, Plan
from hub.runtime.runner import run_job
from hub.workflows.plan import compile_plan
from tests.support.hive import folder
from tests.support.hubs import CHECKOUT, unique


@pytest.fixture
def output():
    return f"{unique('db')}.out"


def run(spark, outputs, **parameters):
    steps = {f"step_{n}": sql for n, sql in enumerate(outputs.values())}
    return run_job(spark, Job([Plan(steps, dict(zip(outputs, steps, strict=True)), parameters, {})]))


def rows(spark, name):
    spark.catalog.refreshTable(name)
    return [tuple(row) for row in spark.table(name).collect()]


def test_the_example_gives_its_expected_rows(spark):
    case = CHECKOUT / "examples/shop/workflows/daily_revenue/tests/counts_paid_orders"
    schema = "order_id LONG, customer_id LONG, status STRING, amount DECIMAL(10, 2), order_date DATE"
    spark.sql("CREATE DATABASE shop")
    spark.read.csv(str(case / "shop.orders.csv"), schema, header=True).write.saveAsTable("shop.orders")
    outcome = run_job(spark, Job([compile_plan(CHECKOUT / "examples/shop", "daily_revenue", "test")]))
    assert outcome.rows_written == {"shop.daily_revenue": 2}
    expected = list(csv.reader((case / "shop.daily_revenue.csv").read_text().splitlines()))[1:]
    assert sorted(list(map(str, row)) for row in rows(spark, "shop.daily_revenue")) == expected


def test_a_run_switches_rows_and_columns_at_once_and_retires_the_old_folder(hub, spark, spark_fabric, output):
    run(spark, {output: "SELECT 1 AS a"})
    before = spark_fabric.find(output)
    assert run(spark, {output: f"SELECT a + 1 AS Next, :text AS b FROM {output}"}, text="'; --").error is None
    assert rows(spark, output) == [(2, "'; --")]
    after = spark_fabric.find(output)
    assert after["id"] == before["id"]
    assert after["columns"] == [{"name": "Next", "type": "int"}, {"name": "b", "type": "string"}]
    old = before["hiveMetastore"]["location"]
    assert list(folder(old).glob("*.parquet"))
    assert hub.sql("SELECT 1 FROM trash WHERE folder = $1", old)


def test_a_failed_run_leaves_every_output_as_it_was(spark, spark_fabric, output):
    run(spark, {output: "SELECT 1 AS a"})
    database = folder(spark_fabric.find(output)["hiveMetastore"]["location"]).parent
    before = set(database.iterdir())
    failed = run(
        spark, {output: "SELECT 2 AS a", f"{output}2": "SELECT int(raise_error('no rows today')) AS a"}
    )
    assert "no rows today" in failed.error and "\tat " not in failed.error
    assert "nothing" in run(spark, {output: "SELECT nothing"}).error
    assert rows(spark, output) == [(1,)]
    assert set(database.iterdir()) == before


def test_an_output_is_an_ordinary_table_to_spark(spark, output):
    run(
        spark,
        {
            output: "SELECT 1 AS a, TIMESTAMP_NTZ '2031-04-09 08:00' AS at, named_struct('x y', 1) AS s LIMIT 0"
        },
    )
    assert rows(spark, output) == []
    spark.sql(f"INSERT INTO {output} (a) VALUES (7)")
    spark.sql(f"ALTER TABLE {output} RENAME TO {output}2")
    assert rows(spark, f"{output}2") == [(7, None, None)]


def test_a_table_of_another_kind_is_not_replaced(spark, output):
    spark.sql(f"CREATE DATABASE {output.split('.')[0]}")
    spark.sql(f"CREATE TABLE {output} USING parquet PARTITIONED BY (k) AS SELECT 1 AS a, 2 AS k")
    assert "is not a managed Parquet table" in run(spark, {output: "SELECT 9 AS a"}).error
    assert rows(spark, output) == [(1, 2)]


def test_after_runs_spark_can_still_overwrite_and_drop_the_table(spark, spark_fabric, output):
    database = output.split(".")[0]
    spark.sql(f"CREATE DATABASE {database}")
    spark.range(1).write.saveAsTable(output)
    for _ in range(2):
        run(spark, {output: "SELECT 9 AS a"})
    spark.catalog.refreshTable(output)
    spark.range(2).write.mode("overwrite").saveAsTable(output)
    assert len(rows(spark, output)) == 2
    spark.sql(f"DROP DATABASE {database} CASCADE")
    assert not (spark_fabric.warehouse / f"{database}.db").exists()


def test_an_insert_from_a_session_that_missed_the_switch_fails_instead_of_vanishing(spark, output):
    run(spark, {output: "SELECT 1 AS a"})
    assert rows(spark, output) == [(1,)]
    run(spark, {output: "SELECT 2 AS a"})
    with pytest.raises(Exception, match="_temporary"):
        spark.sql(f"INSERT INTO {output} VALUES (3)")
    assert rows(spark, output) == [(2,)]
