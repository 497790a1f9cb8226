"""Scripts with SQL, loads and sources, from the command and as tasks."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hub.errors import HubError, Invalid, RunFailed
from hub.script.completion import completions
from tests.support.databases import PASSWORD, USER
from tests.support.hubs import CHECKOUT, unique
from tests.support.jobs import run_of
from tests.support.scripts import Scripts

INSPECTIONS = 'id,zip,remark\r\n1,01234,"two\r\nlines"\r\n2,60601,fine\r\n3,60602,\r\n'


@pytest.fixture
def site(tmp_path):
    (tmp_path / "2031-04-09.csv").write_text(INSPECTIONS, newline="")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def run(worker, admin):
    scripts, name = Scripts(admin, worker.fabric, day="2031-04-09"), unique("schema")
    scripts(f'create schema {{"name": "{name}"}}; use schema {name}')
    return scripts


def example(name, **values):
    text = (CHECKOUT / "examples" / name).read_text()
    for placeholder, value in values.items():
        text = text.replace(placeholder, str(value))
    return text


def touched(admin, run_id):
    (attempt,) = run_of(admin, run_id)["tasks"][0]["attempts"]
    read = {one["dataset"]["name"] for one in attempt["read"]}
    return read, {one["dataset"]["name"]: one["rows"] for one in attempt["written"]}


def test_the_inspections_example_runs_as_it_stands_and_only_once(hub, worker, admin, site):
    text = example("inspections.weft", SOURCE_URL=f"{site}/2031-04-09.csv")
    first = hub.cli("script", "--fabric", worker.fabric.name, "--json", input=text)
    assert first.returncode == 0, first.stderr
    (history,) = json.loads(first.stdout)
    assert history["status"] == "SUCCEEDED"
    assert "[load] Saved city.inspections: 3 rows" in first.stderr
    assert touched(admin, history["run"])[1] == {"city.inspections": 3}

    again = hub.cli("script", "--fabric", worker.fabric.name, "--json", input=text)
    assert (again.returncode, again.stdout) == (1, "")
    assert again.stderr.startswith("ALREADY_EXISTS: stdin:2:1: The database 'city' already exists")

    run = Scripts(admin, worker.fabric)
    counted = "use schema city; exec job city.refresh_inspections; SELECT n, min(zip) zip FROM inspection_count, inspections GROUP BY n"
    assert run(counted) == [{"n": 3, "zip": "01234"}]
    assert completions(run.context, "select * from inspection_")[1] == ["inspection_count"]


def test_one_script_joins_a_database_and_a_folder_into_a_monitored_job(
    weft, worker, admin, postgres, tmp_path
):
    customers = (
        "CREATE TABLE customers (id int, region text); INSERT INTO customers VALUES (1, 'east'), (2, 'west')"
    )
    (tmp_path / "orders").mkdir()
    (tmp_path / "orders/a.csv").write_text("customer_id,amount\n1,10.50\n2,1.25\n1,2.00\n")
    place = {"DB_HOST": "127.0.0.1", "DB_PORT": postgres.port, "DB_NAME": postgres.new_database(customers)}
    text = example("regional_sales.weft", **place, DB_USER=USER, EXPORTS_FOLDER=tmp_path)
    assert weft(f"script --fabric {worker.fabric.name} --json", text, CRM_PASSWORD=PASSWORD) == [
        {"region": "east", "orders": 2, "revenue": 12.5},
        {"region": "west", "orders": 1, "revenue": 1.25},
    ]
    run = Scripts(admin, worker.fabric)
    (run_id,) = run.column("use project sales; use schema sales; execution history of job snapshot", "run")
    read, written = touched(admin, run_id)
    assert read >= {"sales.orders", "sales.customers"}
    assert written == {"sales.daily_sales": 2}
    assert run.column("list notification subscriptions for job snapshot", "trigger") == [
        "JOB_LATE",
        "JOB_FAILED",
    ]
    walk = admin('{ lineage(of: "dataset:sales.daily_sales") { reached { name } } }')
    assert {"sales.by_region", "sales.customers", "sales.orders"} <= {one["name"] for one in walk["reached"]}

    assert run.column("list tables", "source") == [None, "crm", None, "exports"]
    assert run("list tables in data source crm") == [{"remoteSchema": "public", "remoteTable": "customers"}]
    aliased = 'alter table customers set {"aliases": {"region": "area"}}; SELECT max(area) a FROM customers'
    assert run(aliased) == [{"a": "west"}]
    with pytest.raises(Invalid, match="not Weft's to delete"):
        run("drop table orders with delete")
    assert "sales.orders" not in run.column("drop table orders; list tables")
    assert (tmp_path / "orders/a.csv").exists()


def test_save_url_replaces_only_when_told_and_a_drop_with_delete_takes_the_files(run, site, tmp_path):
    (tmp_path / "b.txt").write_text("Report\na|b\nZürich|1,5\n", encoding="latin-1")
    run(f'save url "{site}/${{day}}.csv" as table t with header')
    other = f'save url "{site}/b.txt" as table t with header with delimiter "|" with encoding "latin-1"'
    with pytest.raises(HubError, match="already exists"):
        run(other)
    assert run(f"{other} with replace; TABLE t") == [{"a": "Zürich", "b": "1,5"}]
    assert f"{site}/b.txt: the table begins on line 2" in run.said
    assert run("drop table t with delete; drop table if exists t with delete; list tables") == []


def test_sparks_parser_sees_all_sql_before_anything_runs(run):
    with pytest.raises(Invalid, match=r"^s:3:14: SQL syntax error at or near 't'"):
        run("CREATE TABLE early (n INT);\n  SELECT *\n  , 1 as a   t")
    assert run("list tables") == []
    with pytest.raises(HubError, match=r"^s:2:1: .*TABLE_OR_VIEW_NOT_FOUND"):
        run("list jobs;\nSELECT * FROM absent")


def test_views_settings_and_variables_last_through_a_script(run):
    rows = run("""
        SET spark.sql.session.timeZone = Asia/Tokyo;
        CREATE TABLE t AS SELECT 1 n;
        CREATE TEMP VIEW v AS SELECT n FROM t;
        DECLARE before STRUCT<n INT, at TIMESTAMP>;
        SET VAR before = (SELECT struct(max(n), TIMESTAMP '2031-04-09 01:02:03.000004') FROM v);
        INSERT INTO t VALUES (2);
        USE default;
        SELECT max(n) n, before.n was, string(before.at) at, current_timezone() zone, current_schema() s, :day d FROM v""")
    at = "2031-04-09 01:02:03.000004"
    assert rows == [{"n": 2, "was": 1, "at": at, "zone": "Asia/Tokyo", "s": "default", "d": "2031-04-09"}]
    with pytest.raises(Invalid, match="would end with it"):
        run("BEGIN SET before = NULL; END")


def test_a_script_task_uses_its_runs_parameters_and_project_and_fails_at_its_line(run, project):
    run(f"""use project {project.name}; create job {{"name": "j", "parameters": {{"n": 1}}}};
        alter job j add script task {{"name": "t"}} with script $$
        CREATE TEMP VIEW v AS SELECT 41 n; SELECT n + :n AS answer FROM v;
        list jobs;
        exec job j$$""")
    with pytest.raises(RunFailed, match=r"jobs/j.toml#t:3:9: This task belongs to"):
        run("exec job j")
    assert {"[t] |    42|", "[t] project | name | lastRun | status | description"} <= set(run.said)
