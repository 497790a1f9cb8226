"""What Spark's parser lets through for a caller who may not run code."""

import json
import random
import re
from pathlib import Path

import pytest

from hub.runtime import allowed
from hub.runtime.guard import Refused, guarded_sql

DATA = Path(__file__).parents[1] / "data"
JAVA = "reflect('java.lang.Math', 'abs', -1)"

STATEMENTS = {
    "SELECT * FROM text.`{marker}`": "Reading the path",
    "SELECT * FROM TEXT.marker": "Reading the path",
    "SELECT * FROM `org.apache.spark.sql.json`.marker": "Reading the path",
    "SELECT * FROM IDENTIFIER('text.`{marker}`')": "Reading the path",
    "SELECT * FROM IDENTIFIER('te' || 'xt.marker')": "UnresolvedIdentifier",
    "SELECT IDENTIFIER('ref' || 'lect')('java.lang.Math', 'abs', -1)": "UnresolvedIdentifier",
    "DESCRIBE text.`{marker}`": "Reading the path",
    "INSERT INTO text.`{marker}` VALUES ('x')": "Reading the path",
    "SELECT * FROM other.db.t": "The catalog other",
    "USE other": "The catalog other",
    "SET CATALOG other": "SetCatalogCommand",
    "SELECT * FROM t WITH (path = '{marker}')": "options",
    "INSERT INTO t WITH (path = '{marker}') VALUES (1)": "options",
    "SELECT TRANSFORM(1) USING 'cat'": "ScriptTransformation",
    "SELECT java_method('java.lang.Math', 'abs', -1)": "java_method",
    "SELECT `TRY_REFLECT`('java.lang.Math', 'abs', -1)": "TRY_REFLECT",
    "SELECT system.builtin.reflect('java.lang.Math', 'abs', -1)": "reflect",
    "SELECT db.abs(1)": "function db.abs",
    "SELECT * FROM python_worker_logs()": "python_worker_logs",
    "SELECT from_xml('<a/>', 'a INT', map('rowValidationXSDPath', '{marker}'))": "from_xml",
    "SELECT xpath_string('<a/>', 'a')": "xpath_string",
    "SELECT from_avro(X'00', '\"int\"', map())": "from_avro",
    "SELECT from_protobuf(X'00', 'M', '{marker}')": "from_protobuf",
    """SELECT from_json('1', ' {{"type": "udt"}}')""": "A schema for from_json",
    "SELECT from_csv('1', concat('a', ' INT'))": "A schema for from_csv",
    "SET": "SetCommand",
    "SET spark.sql.runSQLOnFiles = true": "SetCommand",
    "SET TIME ZONE 'UTC'": "SetCommand",
    "RESET": "ResetCommand",
    "ADD JAR '{marker}'": "AddJarsCommand",
    "ADD FILE '{marker}'": "AddFilesCommand",
    "LIST JARS": "ListJarsCommand",
    "REFRESH '{marker}'": "RefreshResource",
    "CREATE FUNCTION f AS 'a.B'": "CreateFunction",
    "CREATE TEMPORARY FUNCTION f() RETURNS INT RETURN 1": "Function",
    "DECLARE v = 1": "CreateVariable",
    "EXECUTE IMMEDIATE 'SELECT 1'": "ExecuteImmediate",
    "BEGIN SELECT 1; END": "CompoundBody",
    "CALL p()": "Call",
    "CACHE TABLE t": "CacheTable",
    "EXPLAIN ADD JAR '{marker}'": "AddJarsCommand",
    "LOAD DATA LOCAL INPATH '{marker}' INTO TABLE t": "LoadData",
    "INSERT OVERWRITE DIRECTORY '{marker}' USING csv SELECT 1": "InsertIntoDir",
    "CREATE TEMP VIEW v USING text OPTIONS (path '{marker}')": "CreateTempViewUsing",
    "CREATE TABLE t (a INT) LOCATION '{marker}'": "LOCATION",
    "CREATE TABLE t USING parquet OPTIONS (path '{marker}') AS SELECT 1": "LOCATION",
    "CREATE TABLE t USING parquet OPTIONS (`fs.file.impl` 'a.B') AS SELECT 1": "options",
    "CREATE TABLE t TBLPROPERTIES ('Path' = '{marker}') AS SELECT 1": "LOCATION",
    "CREATE TABLE t (a INT) USING jdbc": "not Parquet",
    "CREATE TABLE t (a INT) ROW FORMAT SERDE 'a.B'": "STORED AS",
    "CREATE TABLE t LIKE u LOCATION '{marker}'": "LOCATION",
    "CREATE TABLE t LIKE u STORED AS orc": "STORED AS",
    f"CREATE TABLE t (a STRING DEFAULT {JAVA})": "reflect",
    "CREATE TABLE t (a INT, b INT GENERATED ALWAYS AS (a))": "Generated",
    f"ALTER TABLE t ADD COLUMN a STRING DEFAULT {JAVA}": "reflect",
    f"ALTER TABLE t ALTER COLUMN a SET DEFAULT {JAVA}": "reflect",
    "ALTER TABLE t SET LOCATION '{marker}'": "SetTableLocation",
    "ALTER TABLE t ADD PARTITION (p = 1) LOCATION '{marker}'": "LOCATION",
    "ALTER TABLE t SET SERDEPROPERTIES ('path' = '{marker}')": "SetTableSerDeProperties",
    "CREATE DATABASE d LOCATION '{marker}'": "LOCATION",
    "ALTER DATABASE d SET LOCATION '{marker}'": "SetNamespaceLocation",
}
# Each makes a query of a query.
NESTINGS = [
    "SELECT ({})",
    "SELECT 1 WHERE EXISTS ({})",
    "SELECT 1 WHERE 'a' IN ({})",
    "WITH unused AS ({}) SELECT 1",
    "SELECT * FROM range(1), LATERAL ({})",
    "SELECT * FROM range(({}))",
    "SELECT * FROM VALUES (({}))",
    "SELECT 1 LIMIT ({})",
    "SELECT 1 FROM t LATERAL VIEW explode(({})) e AS x",
    "SELECT count(*) FILTER (WHERE ({})) FROM t",
    "SELECT rank() OVER w FROM t WINDOW w AS (ORDER BY ({}))",
    "SELECT transform(a, x -> ({})) FROM t",
    "SELECT * FROM t PIVOT (max(({})) FOR a IN (1))",
    "SELECT * FROM t PIVOT (max(b) FOR a IN (({})))",
    "SELECT 1 FROM t GROUP BY GROUPING SETS ((a, ({})))",
    "SELECT * FROM t TIMESTAMP AS OF ({})",
    "FROM t |> SET a = ({})",
    "SELECT /*+ REPARTITION(({})) */ 1",
]
COMMANDS = [
    "{}",
    "EXPLAIN {}",
    "DESCRIBE QUERY {}",
    "CREATE TEMP VIEW v AS {}",
    "ALTER VIEW v AS {}",
    "CREATE TABLE t AS {}",
    "INSERT INTO t {}",
    "UPDATE t SET a = ({})",
    "MERGE INTO t USING u ON true WHEN MATCHED THEN UPDATE SET a = ({})",
]


@pytest.fixture
def session(spark, monkeypatch, tmp_path):
    monkeypatch.setenv("WEFT_ASKS", str(tmp_path / "no-agent"))
    own = spark.newSession()
    own.conf.set("spark.sql.catalog.other", "no.Such")
    assert guarded_sql(own, "SELECT '${java.version}', :n", {"n": 2}, False).first() == ("${java.version}", 2)
    return own


def parser_of(session):
    return session._jsparkSession.sessionState().sqlParser()


def refusal_of(session, text, **parameters):
    with pytest.raises(Refused, match="ask an admin for `use`") as refused:
        guarded_sql(session, text, parameters, False)
    assert refused.value.code == "FORBIDDEN"
    return str(refused.value)


def test_analysts_statements_pass(session):
    def read(name):
        return json.loads((DATA / "lineage" / f"{name}.json").read_text())

    statements = (DATA / "analysts.sql").read_text().splitlines()
    statements += [case["sql"] for case in read("statements") + read("given")]
    statements += [f"SELECT {case['expression']}" for case in read("expressions")]
    parser = parser_of(session)
    for text in statements:
        if re.search(r"OPTIONS \(|USING json|WITH \('", text):
            assert refusal_of(session, text)
        else:
            assert parser.parsePlan(text)


def test_what_reaches_past_the_grants_is_refused(session, tmp_path):
    marker = tmp_path / "marker"
    marker.write_text("untouched")
    for text, cause in STATEMENTS.items():
        assert cause in refusal_of(session, text.format(marker=marker)), text
    assert "path" in refusal_of(session, "SELECT * FROM IDENTIFIER(:name)", name=f"text.`{marker}`")
    assert marker.read_text() == "untouched"
    assert "The function uper is misspelt, or is only for" in refusal_of(session, "SELECT uper('a')")


def test_no_nesting_hides_a_function_or_a_path(session):
    chance = random.Random(8)
    for number, innermost in enumerate(NESTINGS * 2):
        template = COMMANDS[number % len(COMMANDS)]
        for nesting in [*chance.choices(NESTINGS[:-1], k=number % 3), innermost]:
            template = template.format(nesting)
        hidden, cause = chance.choice([(f"SELECT {JAVA}", "reflect"), ("TABLE text.marker", "path")])
        assert parser_of(session).parsePlan(template.format("SELECT 1"))
        assert cause in refusal_of(session, template.format(hidden)), template


def test_a_stored_view_is_checked_as_it_is_read(spark, session):
    spark.sql(f"CREATE OR REPLACE VIEW calls_java AS SELECT {JAVA} AS n")
    spark.sql("CREATE OR REPLACE VIEW hides_it AS SELECT n FROM calls_java")
    assert "reflect" in refusal_of(session, "SELECT * FROM hides_it")
    assert guarded_sql(spark.newSession(), "SELECT * FROM hides_it", {}, True).first() == ("1",)


def test_an_unknown_spark_and_spark_connect_are_refused(spark, monkeypatch):
    monkeypatch.setattr(allowed, "SPARKS", ("9.9.",))
    assert f"on Spark {spark.version}" in refusal_of(spark.newSession(), "SELECT 1")
    remote = type("SparkSession", (), {"__module__": "pyspark.sql.connect.session"})()
    assert "on Spark Connect" in refusal_of(remote, "SELECT 1")
