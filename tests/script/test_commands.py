"""The commands that need no Spark."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from hub.errors import AlreadyExists, Forbidden, Invalid, NotFound, RunFailed
from hub.script.completion import completions
from tests.support.access import create, user_with
from tests.support.hive import Fabric
from tests.support.hubs import unique, wait_for
from tests.support.jobs import FakeAgent, run_of
from tests.support.scripts import Scripts


@pytest.fixture(scope="module")
def fabric(hub):
    return Fabric(hub)


@pytest.fixture
def run(admin, fabric, project):
    scripts = Scripts(admin, fabric)
    scripts(f"use project {project.name}")
    return scripts


def sql_task(job, name, more=""):
    return f'alter job {job} add sql task {{"name": "{name}" {more}}} with script "select 1";'


def test_a_schema_is_a_database_on_the_fabric(run, fabric):
    name = unique("city")
    run(f'create schema {{"name": "{name.upper()}", "description": "it\'s", "tags": ["open"]}}')
    assert fabric.connect().get_database(name).description == "it's"
    with pytest.raises(AlreadyExists, match=r"^s:2:1: "):
        run(f'list schemas;\ncreate schema {{"name": "{name}"}}')
    run(f'create schema if not exists {{"name": "{name}", "tags": []}}; use schema {name}')
    rows = run(f'alter schema {name} set {{"owners": ["user:admin"], "description": null}}; list schemas')
    assert {"name": name, "tags": ["open"], "owners": ["admin"], "description": None} in rows
    assert run("list tables") == []
    with pytest.raises(NotFound, match="no schema 'nowhere'"):
        run("use schema nowhere")


def test_a_script_has_only_its_users_rights(hub, fabric, run):
    maker, name = Scripts(user_with(hub, ("create", f"fabric:{fabric.name}")), fabric), unique("own")
    maker(f'create schema {{"name": "{name}", "description": "mine"}}; use schema {name}')
    assert maker.column("list schemas") == ["default", name]
    with pytest.raises(Forbidden):
        maker('create project {"name": "refused"}')
    reader = Scripts(user_with(hub, ("read", f"schema:{name}")), fabric)
    assert reader.column(f"use schema {name}; list schemas") == ["default", name]
    with pytest.raises(Forbidden):
        reader('create schema {"name": "refused"}')
    with pytest.raises(NotFound):
        reader(f"describe job {run.context.project}.a")


def test_nothing_runs_before_a_mistyped_command(run):
    name = unique("project")
    with pytest.raises(Invalid, match=r"^s:2:8: expected"):
        run(f'create project {{"name": "{name}"}};\ncreate jbo {{}}')
    with pytest.raises(Invalid, match=r"^s:2:1: .*61"):
        run(f'create project {{"name": "{name}"}};\nalter schedule j.s set {{"expression": "61 * * * *"}}')
    assert name not in run.column("list projects")


def test_a_project_is_made_renamed_described_and_dropped(run):
    old, new = unique("project"), unique("project")
    run(f'create project {{"name": "{old}", "description": "d"}}; use project {old}')
    run(f'alter project {old} set {{"name": "{new}"}}; create job {{"name": "j"}}')
    (found,) = run(f'create project if not exists {{"name": "{new}"}}; describe project {new}')
    assert (found["description"], found["jobs"]) == ("d", ["j"])
    assert new not in run.column(f"drop project {new}; drop project if exists {new}; list projects")
    with pytest.raises(Invalid, match="use project"):
        run("describe job j")


def test_each_change_to_a_job_is_a_commit_of_its_user(run, project, admin):
    project.save({"jobs/kept.weft": "list jobs"})
    run(f"""create job {{"name": "inner"}}; {sql_task("inner", "one")}
        create job {{"name": "Outer", "description": "d", "parameters": {{"a": 1, "b": "x"}}}};
        alter job outer add magpie script task {{"name": "s"}} with file "jobs/kept.weft";
        alter job outer add python task {{"name": "p", "retries": 2, "retryDelay": "1m"}} with script "pass";
        alter job outer add scala task {{"name": "c", "after": []}} with script $$println(1)$$;
        alter job outer add nested job task {{"name": "n"}} with job inner;
        alter job outer add job task if not exists {{"name": "n"}} with job outer;
        alter job outer alter task p set {{"retryDelay": null}} with script '''print(2)''';
        alter job outer set {{"maxConcurrentRuns": 2, "parameters": {{"a": null}}}};
        alter job outer drop task c; alter job outer drop task if exists c;
        create job if not exists {{"name": "outer"}}""")
    assert tomllib.loads(project.files()["jobs/Outer.toml"]) == {
        "description": "d",
        "max_concurrent_runs": 2,
        "parameters": {"b": "x"},
        "tasks": [
            {"name": "s", "file": "jobs/kept.weft"},
            {"name": "p", "retries": 2, "python": "print(2)"},
            {"name": "n", "job": "inner"},
        ],
    }
    log = admin("query($n: String!) { project(name: $n) { log { author message } } }", n=project.name)["log"]
    assert (len(log), log[0]) == (11, {"author": "admin", "message": "Drop the task c from the job outer"})
    tasks = [(one["task"], one["kind"], one["after"]) for one in run("describe job outer")]
    assert tasks == [("s", "script", []), ("p", "python", ["s"]), ("n", "job", ["p"])]
    assert run.column("list jobs", "description") == [None, "d"]
    before, nightly = (
        project.files(),
        'create schedule {"name": "n", "expression": "0 3 * * *"} for job inner',
    )
    run(nightly)
    refusals = {
        'create job {"name": "OUTER"}': "exists",
        sql_task("outer", "p"): "has a task 'p'",
        sql_task("outer", "x", ', "after": "y"'): "not a task",
        sql_task("absent", "x"): "no job",
        'alter job inner add job task {"name": "x"} with job Outer': "cycle",
        'alter job inner add workflow task {"name": "x"} with workflow w': "no workflow w",
        'alter job outer alter task p with script "x = = 1"': "invalid syntax",
        'alter job outer alter task s with script "list jobs"': "no script in the job's file",
        "drop job inner": "Outer runs inner",
    }
    for text, words in refusals.items():
        with pytest.raises((AlreadyExists, Invalid, NotFound), match=words):
            run(text)
    assert project.files() == before
    assert run.column("list schedules for job inner", "paused") == [False]
    assert run("drop job outer; drop job inner; drop job if exists inner; list jobs") == []
    assert run('create job {"name": "inner"}; list schedules for job inner') == []
    run(nightly)


def test_a_change_says_when_the_fabric_will_not_run_it_yet(run, admin, project, fabric):
    run('create job {"name": "j"};' + sql_task("j", "a"))
    admin(
        "mutation($p: String!, $f: String!) { deploy(project: $p, fabric: $f) { commit } }",
        p=project.name,
        f=fabric.name,
    )
    run(sql_task("j", "b"))
    assert ["pinned" in line for line in run.said] == [False, False, True]


def test_edits_at_the_same_time_lose_nothing(admin, fabric, project):
    def attempt(text):
        try:
            return Scripts(admin, fabric)(f"use project {project.name}; {text}")
        except AlreadyExists:
            return "refused"

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(
            pool.map(attempt, (f'create job {{"name": "j", "description": "{n}"}}' for n in range(4)))
        )
        assert list(pool.map(attempt, (sql_task("j", name) for name in "abcd"))) == [None] * 4
    job = tomllib.loads(project.files()["jobs/j.toml"])
    assert (outcomes.count("refused"), job["description"]) == (3, str(outcomes.index(None)))
    assert sorted(task["name"] for task in job["tasks"]) == list("abcd")


def test_exec_job_waits_fails_with_its_run_and_cancels_it_on_ctrl_c(hub, admin, project):
    fabric, schema = Fabric(hub), unique("schema")
    run, agent, given = Scripts(admin, fabric), FakeAgent(hub, fabric), []
    run(f"""use project {project.name}; create schema {{"name": "{schema}"}}; use schema {schema};
        create job {{"name": "j", "parameters": {{"n": 1}}}}; {sql_task("j", "t")}""")

    def when_started(act):
        run.on_saying = lambda line: line.startswith("Started") and act()

    when_started(lambda: given.append(agent.do()))
    (done,) = run('exec job j for date "2031-04-09" with parameters {"n": 7}')
    assert (done["status"], given[0]["database"]) == ("SUCCEEDED", schema)
    assert {name: one["text"] for name, one in given[0]["parameters"].items()} == {
        "n": "7",
        "run_date": "2031-04-09",
    }

    when_started(lambda: agent.do("failed", error="It broke."))
    with pytest.raises(RunFailed, match=r"^s:1:1: Run \d+ of .* failed in the task t: It broke"):
        run("exec job j; drop job j")

    def interrupt():
        raise KeyboardInterrupt

    when_started(interrupt)
    with pytest.raises(KeyboardInterrupt):
        run("exec job j")
    last = run.column("execution history of job j limit 1", "run")
    wait_for(lambda: run_of(admin, *last)["status"] == "CANCELLED")
    assert run.column("execution history of job j", "status") == ["CANCELLED", "FAILED", "SUCCEEDED"]


def test_a_schedule_takes_the_current_schema_and_can_be_watched_before_mail_is_set_up(
    hub, run, project, fabric
):
    schema = unique("schema")
    run(f"""create schema {{"name": "{schema}"}}; use schema {schema}; create job {{"name": "i"}};
        create job {{"name": "j", "parameters": {{"n": 1}}}}; {sql_task("j", "t")}
        create schedule {{"name": "a", "expression": "0 30 2 * * ?", "description": "d"}} for job j;
        create schedule if not exists {{"name": "a", "expression": "@daily"}} for job j;
        create schedule {{"name": "b", "afterJob": "i", "paused": true}} for job j;
        alter schedule j.a set {{"timeZone": "Europe/Berlin", "context": {{"parameters": {{"n": 2}}}}}};
        alter schedule j.a pause; alter schedule j.b resume; alter schedule j.b set {{"name": "c"}}""")
    (found,) = run("describe schedule j.a")
    wanted = {"expression": "0 30 2 * * ?", "timeZone": "Europe/Berlin", "schemaName": schema, "paused": True}
    assert found.items() >= (wanted | {"parameters": {"n": "2"}, "description": "d"}).items()
    assert [(one["schedule"], one["afterJob"], one["paused"]) for one in run("list schedules for job j")] == [
        (f"{project.name}.j.a", None, True),
        (f"{project.name}.j.c", f"{project.name}.i", False),
    ]
    assert run("execution history of schedule j.a") == []

    watcher = Scripts(user_with(hub, ("read", project.id), ("read", f"fabric:{fabric.name}")), fabric)
    watcher(
        f'create notification subscription {{"trigger": "JobLate", "lateAfter": "1h"}} for job {project.name}.j'
    )
    (own,) = watcher("list notification subscriptions")
    assert (own["lateAfterSeconds"], watcher.said[-1]) == (
        3600,
        f"Warning: it cannot send anything yet. {own['fault']}",
    )
    assert watcher(f"drop notification subscription {own['id']}; list notification subscriptions") == []
    assert len(run("drop schedule j.a; drop schedule if exists j.a; list schedules for job j")) == 1


def test_grants_are_given_and_taken(hub, admin, run, fabric, schema, project):
    user, team = hub.new_user(), unique("team")
    create(admin, "Team", team)

    def held(principal):
        grants = "heldGrants { privilege entity { name } fabric { name } }"
        query = f"query($id: ID!) {{ entity(id: $id) {{ ... on User {{ {grants} }} ... on Team {{ {grants} }} }} }}"
        found = admin(query, id=principal)["heldGrants"]
        return {
            (one["privilege"], one["entity"]["name"], one["fabric"] and one["fabric"]["name"])
            for one in found
        }

    run(f"""grant read, write, create on schema {schema} to user {user.name} for fabric {fabric.name};
        revoke write on schema {schema} from user {user.name} for fabric {fabric.name};
        create job {{"name": "j"}}; grant use on job j to team {team}; grant use on fabric {fabric.name} to team {team}""")
    assert held(user.id) == {("READ", schema, fabric.name), ("CREATE", schema, fabric.name)}
    assert held(f"team:{team}") == {("USE", "j", None), ("USE", fabric.name, None)}


def test_a_source_names_a_secret_whose_value_comes_from_outside_the_script(weft, fabric, run, tmp_path):
    secret, source = unique("secret"), unique("source")
    (tmp_path / "value").write_text("hunter2\n")
    script = f"""\ufeffcreate secret {secret} from env DB_PASSWORD; list secrets;\r
        create or replace secret {secret} from file "{tmp_path}/value";
        create data source {{"name": "{source}", "type": "PostgreSQL", "host": "127.0.0.1", "database": "a",
            "secret": "{secret}", "options": {{"connectTimeout": 5}}, "description": "d"}};
        describe data source {source}; alter data source {source} set {{"database": "b"}}"""
    (found,) = weft(f"script --fabric {fabric.name} --json", script, DB_PASSWORD="hunter1")
    assert found.items() >= {"database": "a", "secret": secret, "options": {"connectTimeout": "5"}}.items()
    assert {one["name"]: one["database"] for one in run("list data sources")}[source] == "b"
    with pytest.raises(AlreadyExists):
        run(f"create secret {secret} from env DB_PASSWORD")
    with pytest.raises(Invalid, match="your own machine"):
        run("create secret other from env HOME")
    dropping = f"drop data source {source}; drop data source if exists {source}; drop secret {secret}"
    assert weft(f"script - --fabric {fabric.name} --json", dropping) == []
    assert secret not in run.column("list secrets")


def test_keywords_and_names_are_completed(run, project):
    run('create job {"name": "nightly_load"}')
    assert completions(run.context, "list jobs; exe") == ("exe", ["exec", "execute", "execution"])
    assert completions(run.context, "ALTER JOB a ADD PY")[1] == ["PYTHON"]
    assert completions(run.context, "exec job nightly_l")[1] == ["nightly_load"]
    assert completions(run.context, f"exec job {project.name}.")[1] == [f"{project.name}.nightly_load"]
    assert completions(run.context, "select a fr")[1] == ["from"]
    assert completions(run.context, 'create job {"na')[1] == []
