"""Whoever runs SQL, Spark asks the hub about each target before it touches a file."""

import json
import socketserver
import threading

import pytest

from hub.runtime.task import Task
from hub.runtime.tasks import run_task
from tests.support.hubs import unique


@pytest.fixture
def asked(short_folder, monkeypatch):
    """The tables that a stand-in for the agent was asked about. It refuses them all."""
    tables, path = [], str(short_folder / unique("asks"))

    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            tables.append(json.loads(self.rfile.readline())["body"]["table"])
            self.wfile.write(b'{"code": "FORBIDDEN", "message": "Not this one."}\n')

    with socketserver.UnixStreamServer(path, Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with monkeypatch.context() as patch:
            patch.setenv("WEFT_ASKS", path)
            yield tables
        server.shutdown()


@pytest.fixture(scope="module")
def db(spark):
    spark.sql(f"CREATE DATABASE {(name := unique('db'))}")
    spark.sql(f"CREATE TABLE {name}.t USING parquet PARTITIONED BY (p) AS SELECT 1 AS n, 'a' AS p")
    spark.sql(f"CREATE TABLE {name}.h (n INT) STORED AS TEXTFILE")
    return name


def test_a_sql_task_asks_before_each_kind_of_write(spark, spark_fabric, db, asked, tmp_path):
    before = sorted((spark_fabric.warehouse / f"{db}.db").rglob("*"))
    for text, target in {
        "INSERT OVERWRITE IDENTIFIER(lower('T')) SELECT n, 'b' FROM h": "t",
        "EXECUTE IMMEDIATE 'TRUNCATE TABLE ' || 't'": "t",
        f"USE default; BEGIN USE {db}; IF true THEN INSERT INTO h VALUES (1); END IF; END": "h",
        f"LOAD DATA LOCAL INPATH '{tmp_path}' OVERWRITE INTO TABLE h": "h",
        "CREATE TABLE new USING parquet AS TABLE t": "new",
        "CREATE TABLE new STORED AS orc AS TABLE t": "new",
        "CREATE TABLE new LIKE t": "new",
        "ALTER TABLE t DROP PARTITION (p = 'a')": "t",
        "ALTER TABLE t PARTITION (p = 'a') RENAME TO PARTITION (p = 'b')": "t",
        "ANALYZE TABLE t COMPUTE STATISTICS": "t",
        "MSCK REPAIR TABLE t": "t",
    }.items():
        asked.clear()
        assert "Not this one." in run_task(spark, Task("sql", text=text, database=db)).error, text
        assert asked == [f"{db}.{target}"], text
    assert sorted((spark_fabric.warehouse / f"{db}.db").rglob("*")) == before


def test_reading_asks_nothing(spark, db, asked):
    text = """CREATE TEMP VIEW v AS TABLE t; CACHE TABLE t; TABLE v; UNCACHE TABLE t; REFRESH TABLE t; DESCRIBE t;
        DESCRIBE t n; SHOW PARTITIONS t; SHOW CREATE TABLE t; SET a.b = c; DECLARE x = 1; DROP VIEW v"""
    assert run_task(spark, Task("sql", text=text, database=db)).error is None
    assert asked == []
