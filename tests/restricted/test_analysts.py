"""An analyst's queries, on a real agent and Spark."""

from functools import partial
from types import SimpleNamespace

import pytest

from tests.support.access import grant, user_with
from tests.support.databases import register
from tests.support.drafts import send_draft, workflow_files
from tests.support.hubs import Refusal, unique
from tests.support.notebooks import cancel, kernel_of, run_cell
from tests.support.repos import Project
from tests.support.restricted import files_table, view
from tests.support.streams import FIELDS, Stream, page_view, record
from tests.support.workers import outcome_of, succeeded


@pytest.fixture(scope="module")
def scene(hub, worker, short_folder):
    """They may write `mine`, and read `theirs` but for its table `secret`."""
    mine, theirs, outside = worker.new_database(), worker.new_database(), short_folder / "outside"
    worker.sql(
        f"""CREATE TABLE secret AS SELECT 'hidden' AS value;
        CREATE TABLE orders PARTITIONED BY (p) AS SELECT 1 AS n, 'a' AS p;
        CREATE TABLE hive STORED AS TEXTFILE AS SELECT 2 AS n;
        CREATE TABLE {mine}.old (n INT) PARTITIONED BY (p STRING) STORED AS TEXTFILE TBLPROPERTIES ('a' = 'b');
        CREATE TABLE {mine}.outside USING csv PARTITIONED BY (Part) OPTIONS (locale 'de')
            LOCATION '{outside}' AS SELECT 3 AS n, 'a' AS Part""",
        database=theirs,
    )
    analyst = user_with(
        hub,
        *((privilege, f"schema:{mine}") for privilege in ("write", "create")),
        *(("read", f"dataset:{theirs}.{name}") for name in ("orders", "hive")),
    )
    return SimpleNamespace(
        sql=partial(worker.sql, api=analyst, database=mine),
        hms=worker.fabric.connect(analyst.token),
        analyst=analyst,
        mine=mine,
        theirs=theirs,
        warehouse=worker.fabric.warehouse,
    )


def refusal_of(sql, text):
    with pytest.raises(Refusal) as refused:
        sql(text)
    assert refused.value.code == "FORBIDDEN", refused.value
    return refused.value.message


def test_an_analyst_does_ordinary_work(scene):
    rows = scene.sql(
        f"""CREATE TABLE t PARTITIONED BY (p) AS SELECT * FROM {scene.theirs}.orders;
        INSERT INTO t PARTITION (p = '../../up') SELECT n FROM {scene.theirs}.hive;
        ALTER TABLE t ADD COLUMN note STRING DEFAULT 'it''s $1';
        CREATE TABLE d (a INT DEFAULT -1, b DATE DEFAULT current_date, c DECIMAL(5, 2) DEFAULT 1.5,
            e DOUBLE DEFAULT 1, f TIMESTAMP DEFAULT current_timestamp(), g INT DEFAULT NULL, h VARCHAR(3));
        ALTER TABLE t RENAME TO kept;
        CREATE TABLE empty LIKE kept; DROP TABLE empty; DROP TABLE IF EXISTS {scene.theirs}.absent;
        INSERT INTO outside VALUES (4, 'b'); MSCK REPAIR TABLE outside; ANALYZE TABLE outside COMPUTE STATISTICS;
        INSERT INTO old PARTITION (p = 'c') VALUES (5); ALTER TABLE old ADD COLUMN note STRING;
        ALTER TABLE outside SET TBLPROPERTIES ('team' = 'sales');
        CREATE VIEW v AS SELECT n, p FROM kept; CREATE TEMP VIEW everything AS TABLE v UNION ALL TABLE outside;
        SHOW TABLES; DESCRIBE EXTENDED kept; EXPLAIN TABLE v; USE {scene.theirs};
        TABLE everything UNION ALL SELECT n, p FROM {scene.mine}.old ORDER BY n"""
    )
    assert rows == [[1, "a"], [2, "../../up"], [3, "a"], [4, "b"], [5, "c"]]
    assert scene.sql("SELECT current_user()") == [[scene.analyst.name]]
    kept = scene.warehouse / f"{scene.mine}.db/kept"
    assert {file.parent.name for file in kept.rglob("*.parquet")} == {"p=a", "p=..%2F..%2Fup"}


def test_no_file_is_touched_without_write(scene):
    home = scene.warehouse / f"{scene.theirs}.db"
    before = sorted(home.rglob("*"))
    for text in (
        "INSERT OVERWRITE {}.orders VALUES (9, 'a')",
        "INSERT INTO {}.hive VALUES (9)",
        "TRUNCATE TABLE {}.orders",
        "CREATE TABLE {}.secret AS SELECT 1 AS n",
        "FROM range(1) INSERT INTO outside SELECT 9, 'c' INSERT INTO {}.hive SELECT 9",
        "DROP TABLE {}.orders",
    ):
        assert "lacks `write`" in refusal_of(scene.sql, text.format(scene.theirs)), text
    assert "lacks `create`" in refusal_of(scene.sql, f"CREATE TABLE {scene.theirs}.new AS SELECT 1 AS n")
    with pytest.raises(Refusal, match="INVALID"):
        scene.sql(f"CREATE TABLE `../{scene.theirs}.db/new` AS SELECT 1 AS n")
    assert sorted(home.rglob("*")) == before


def test_what_was_stored_over_thrift_gives_no_way_round(scene, tmp_path):
    (tmp_path / "marker").write_text("marker")
    secret = scene.warehouse / f"{scene.theirs}.db/secret"
    for cause, table in {
        "not in its database's folder": files_table(scene.mine, "copy", secret, "parquet"),
        "Reading the path": view(scene.mine, "path", f"SELECT * FROM text.`{tmp_path}/marker`"),
        "A variable": view(scene.mine, "variable", "SELECT '${java.version}' AS value"),
    }.items():
        scene.hms.create_table(table)
        assert cause in refusal_of(scene.sql, f"SELECT * FROM {table.tableName}")
    scene.hms.create_table(view(scene.mine, "indirect", f"SELECT * FROM {scene.theirs}.secret"))
    with pytest.raises(Refusal, match="TABLE_OR_VIEW_NOT_FOUND"):
        scene.sql("SELECT * FROM indirect")


def test_read_is_enough_for_a_table_mapped_to_a_database_and_no_more(scene, worker, admin, postgres):
    remote, db = postgres.new_database("CREATE TABLE t AS SELECT 7 AS n"), unique("db")
    register(admin, worker.fabric, postgres.new_source(admin, remote), db)
    grant(admin, scene.analyst.id, "read", f"schema:{db}")
    assert scene.sql(f"CREATE TABLE fetched AS TABLE {db}.t; TABLE fetched") == [[7]]
    assert "lacks `write`" in refusal_of(scene.sql, f"INSERT OVERWRITE {db}.t VALUES (8)")
    assert postgres.sql(remote, "TABLE t") == [["7"]]

    profile = "mutation($f: String!, $t: String!) { profileTable(fabric: $f, table: $t) { id } }"
    sent = scene.analyst(profile, f=worker.fabric.name, t=f"{scene.mine}.fetched")
    assert succeeded(scene.analyst, sent["id"])["answer"] == {"rowCount": 1}


def test_an_analyst_reads_a_stream_and_changes_it_only_by_appending(hub, worker, scene):
    author = user_with(hub, ("create", "hub"), ("use", worker.fabric.id))
    stream = Stream(author, worker.fabric.name, record(*FIELDS))
    stream.append([page_view(1)])
    grant(hub.admin, scene.analyst.id, "write", f"dataset:{stream.name}")
    assert scene.sql(f"SELECT id, hour FROM {stream.name}") == [["1", 8]]
    for text in ("INSERT OVERWRITE {0} SELECT * FROM {0} LIMIT 0", "TRUNCATE TABLE {}", "DROP TABLE {}"):
        with pytest.raises(Refusal, match=r"(?i)weft stream append"):
            scene.sql(text.format(stream.name))


def test_a_draft_is_kept_within_its_senders_grants(hub, worker, scene, tmp_path):
    project, fabric = Project(hub, tmp_path), worker.fabric
    grant(hub.admin, scene.analyst.id, "read", project.id)
    settings = '[spark]\n"spark.sql.session.timeZone" = "Asia/Tokyo"\n"spark.sql.catalog.other" = "no.Such"'

    def run(mutation, text, files, **more):
        files = workflow_files(a=text) | files
        return succeeded(scene.analyst, send_draft(scene.analyst, mutation, project, fabric, files, **more))

    config = {f"workflows/w/config/{fabric.name}.toml": settings}
    preview = run("previewStep", f"SELECT n, current_timezone() FROM {scene.theirs}.orders", config, step="a")
    assert preview["rows"]["nodes"] == [[1, "Asia/Tokyo"]]
    assert "spark.sql.catalog.other is left as it is" in preview["log"]
    calling_java = "SELECT reflect('java.lang.Math', 'abs', 1) AS n"
    for text, refusal in (
        (f"TABLE {scene.theirs}.secret", "TABLE_OR_VIEW_NOT_FOUND"),
        ("SELECT * FROM parquet.folder", "FORBIDDEN.*Reading the path"),
        (calling_java, "FORBIDDEN.*reflect"),
    ):
        with pytest.raises(Refusal, match=refusal):
            run("previewStep", text, {}, step="a")

    test = {"workflows/w/tests/t/expected/a.csv": "n\n1", "workflows/w/tests/t/parameters.toml": settings}
    (refused,) = run("testWorkflow", calling_java, test)["answer"]["cases"]
    assert "only for those who may run code" in refused["message"]
    test["schemas/shop.t.toml"] = '[columns]\nn = "decimal(3,0)"\nday = "date"\ntags = "array<string>"'
    test["workflows/w/tests/t/input/shop.t.csv"] = 'n,day,tags\n1,2031-04-09,"[""a""]"'
    errand = run("testWorkflow", "TABLE shop.t", test)
    assert errand["answer"]["cases"] == [{"name": "t", "passed": True, "message": None}]


def test_an_analysts_cells_share_views_and_stay_restricted(scene, worker):
    run = partial(run_cell, scene.analyst, worker.fabric)
    run("SQL", f"CREATE TEMP VIEW seen AS SELECT n FROM {scene.theirs}.orders")
    assert run("COMMAND", "select 0; select * from seen")["rows"]["nodes"] == [[1]]
    for kind in ("SQL", "COMMAND"):
        assert run(kind, "SELECT 1; SELECT reflect('java.lang.Math', 'abs', -1)")["errorCode"] == "FORBIDDEN"
        assert "NOT_FOUND" in run(kind, f"SELECT * FROM {scene.theirs}.secret")["error"]
    assert run("COMMAND", 'create project {"name": "mine"}')["errorCode"] == "FORBIDDEN"
    with pytest.raises(Refusal, match="FORBIDDEN"):
        run("PYTHON", "1")
    cancel(scene.analyst, kernel := kernel_of(scene.analyst, worker.fabric))
    outcome_of(scene.analyst, kernel)
