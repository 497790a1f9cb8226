"""The grammar, and what it leaves to Spark."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.runtime.statements import split
from hub.script.completion import is_complete
from hub.workflows.faults import Fault
from hub.workflows.job_plans import Compiler, reader_of
from hub.workflows.language.effects import as_sql
from hub.workflows.language.forms import FORMS
from hub.workflows.language.parsing import parse
from hub.workflows.language.statements import Sql
from tests.support.hubs import CHECKOUT, DATA

INSPECTIONS = (
    (CHECKOUT / "examples/inspections.weft").read_text().replace("SOURCE_URL", "http://127.0.0.1/a.csv")
)
ADD = 'alter job j add {} task {{"name": "t"}} with script """\n{}"""'


def outline(text):
    return [one.text if isinstance(one, Sql) else (one.action, one.slots) for one in parse("s", text)]


def test_the_example_reads_the_same_with_a_bom_crlf_and_keywords_in_capitals():
    statements = parse("s", INSPECTIONS)
    actions = "create_schema create_project use_schema use_project create_job add_task add_task exec_job create_schedule subscribe history"
    assert [one.action for one in statements] == actions.split()
    assert statements[5]["CODE"].startswith("// the address holds a // that is not a comment\ndrop table")
    _, save = parse("load", statements[5]["CODE"])
    assert save["URL"] == "http://127.0.0.1/a.csv"
    assert save["READING"].model_fields_set == {"header", "infer_schema", "multiline"}
    saved = "\ufeff" + INSPECTIONS.replace("\n", "\r\n").replace("alter job", "ALTER Job")
    assert outline(saved.replace("add script", "Add MAGPIE script")) == outline(INSPECTIONS)


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE SCHEMA city",
        "create schema if not exists city comment '{x}'",
        "ALTER SCHEMA city SET DBPROPERTIES ('a' = 'b')",
        "drop schema if exists city cascade",
        "drop table t",
        "DROP TABLE IF EXISTS a . `b c` PURGE",
        "drop table identifier(:name)",
        "drop table with",
        "describe table job",
        "describe job",
        "describe data as json",
        "describe data source",
        "show data functions",
        "describe schema city",
        "use city",
        "use schema",
        "use database city",
        "use schema identifier('city')",
        "show tables",
        "list jars",
        "add jar hdfs://host/a.jar",
        "set fs.root=file:///a/(b",
        "set a={b}",
        "execute immediate 'select 1'",
        "select ';' a, \"//\" `b;--`, r'\\' c /* ; /* ; */ */ from t",
        "select * from\nlist jobs",
        "explain\ndescribe job x",
        "(select 1)",
        "select :run_date",
        "select :begin as b",
        "values :a, :b",
        "begin declare x int; if x = 1 then select 1; end if; end",
        "outer: begin select 1; end outer",
        "create table t (a array<int>, job int)",
    ],
)
def test_sparks_own_forms_stay_sql(sql):
    assert outline(f"{sql};\nlist jobs") == [sql, ("list_jobs", {})]
    assert outline(sql) == [sql]


def test_no_statement_that_spark_has_run_is_refused():
    cases = json.loads((DATA / "lineage/statements.json").read_text())
    texts = [case["sql"] for case in (cases["cases"] if isinstance(cases, dict) else cases)]
    assert len(texts) > 50
    for text in texts:
        assert outline(text) == [statement.text for statement in split(text)]


def test_slashes_make_a_comment_in_sql_too_and_keep_each_place():
    assert outline("select 1, // it's; \\\n  2 // end\n; // done") == ["select 1, -- it's;  \n  2"]
    (task,) = parse("s", ADD.format("sql", "// one\nselect '//'; // two\n"))
    assert task["CODE"] == "-- one\nselect '//'; -- two\n"


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("list jobs;\n  craete job {}", "2:3", "or Spark SQL, but found 'craete'. Did you mean 'create'?"),
        ('create jbo {"name": "a"}', "1:8", "'job', 'notification'"),
        ("selct 1", "1:1", "Did you mean 'select'?"),
        ("list job", "1:6", "Did you mean 'jobs'?"),
        ("use projet city", "1:5", "expected 'project' or 'schema'"),
        ("execute job a", "1:9", "expected Spark SQL"),
        ("exec job", "1:9", "expected a job, as JOB or PROJECT.JOB, but the script ends."),
        ("exec job a\nexec job b", "2:1", "expected ';', 'for' or 'with', but found 'exec'"),
        ("select 1\nexec job b;", "2:1", "expected ';' before this command"),
        ("create table t (a int)\n  create job {};", "2:3", "expected ';' before this command"),
        ("use schema a\n  select 1", "2:3", "expected ';'"),
        ("describe data sorce a", "1:15", "Did you mean 'source'?"),
        ("drop schema a with delete", "1:15", "expected CASCADE"),
        ("show jobs", "1:6", "'list'"),
        ("run job a", "1:5", "expected Spark SQL"),
        ('exec job a with parameters {"x": [1]}', "1:29", "x: expected a string, number or boolean"),
        ("exec job a.b.c", "1:10", "expected a job"),
        ('exec job a for date "4/9"', "1:21", "expected a date"),
        ("drop table t with delet", "1:19", "expected 'delete'"),
        ("drop table t wiht delete", "1:14", "expected 'with'"),
        ("drop schedule nightly", "1:15", "JOB.NAME"),
        ('create schema city {"description": "x"}', "1:15", "a JSON object"),
        ('create schema {\n "name": "a",\n "descripton": "x"}', "3:2", "one of the keys description, tags"),
        ('create schema {\n "name": "a"\n "tags": []}', "3:2", "expected ',' delimiter"),
        ('create schema {"name": "a", "name": "b"}', "1:15", "twice"),
        ('create schema {"name": "a b"}', "1:16", "name: use ASCII"),
        ("create schema {}", "1:15", 'expected the key "name"'),
        ('create job {"name": "a", "description": "\\ud800"}', "1:12", "not JSON"),
        ('create job {"name": "a", "timeout": "soon"}', "1:26", "write a time with its unit"),
        ('create schedule {"name": "a"} for job j', "1:17", "exactly one of the keys"),
        ('create data source {"name": "a", "type": "mysql", "password": "x"}', "1:51", "create secret"),
        ('create notification subscription {"trigger": "Oops"} for job j', "1:35", "JOB_FAILED"),
        ('save url "http://h/a" as table t with headers', "1:39", "Did you mean 'header'?"),
        ('save url "http://h/a" as table t with header with header', "1:51", "'replace'"),
        ('save url "http://h/a" as table t with encoding "klingon"', "1:48", "such as utf-8"),
        ('save url "file:///etc/a" as table t', "1:10", "http://"),
        ('save url "http://h/a as table t;\nlist jobs', "1:10", 'expected " to close'),
        ("select (1;\nlist jobs", "1:10", "expected ')'"),
        ("select 'a;\nlist jobs", "1:8", "closed"),
        ("begin select 1;", "1:1", "expected END"),
        ("/* a /* b */ list jobs", "1:1", "expected */"),
        (ADD.format("script", "list jobs;\n  sav url 'x'"), "3:3", "Did you mean 'save'?"),
        (ADD.format("sql", "select 1;\nlist jobs"), "3:6", "expected Spark SQL"),
        (ADD.format("python", "x = 1\ny = = 2"), "3:5", "invalid syntax"),
        (ADD.format("scala", " "), "2:1", "empty"),
        ('alter job j add sql task {"name": "t"} with file "jobs/a.py"', "1:50", "jobs/NAME.sql"),
        ("list jobs;\0", "1:11", "UTF-8"),
    ],
)
def test_a_fault_has_its_line_its_column_and_what_was_expected(text, place, words):
    with pytest.raises(Fault) as raised:
        parse("s", text)
    assert str(raised.value).startswith(f"s:{place}: ")
    assert words in raised.value.message


def test_names_may_be_keywords_or_quoted_and_objects_may_hold_comments():
    assert outline("drop job if exists if; drop job if; describe job `p`.a-b--c\n; describe job p/job") == [
        *[("drop_job", {"JOB": "if"})] * 2,
        ("describe_job", {"JOB": "p/a-b"}),
        ("describe_job", {"JOB": "p/job"}),
    ]
    (grant,) = parse("s", "grant read, use on fabric a to user ann.lee@example.com for fabric b")
    assert grant.slots == {"FABRIC": "a", "USER": "ann.lee@example.com", "ONLY_ON": "b"}
    (made,) = parse("s", 'create job { // it\'s }\n "name": "a", /* ; */ "description": "}; // \\" --" }')
    assert made["JSON"].description == '}; // " --'


@pytest.mark.parametrize("mark", ['"""', "'''", "$$", "$py$"])
def test_a_script_is_taken_as_it_is_between_any_marks(mark):
    code = 'print("a;\\n") # -- "b"'
    (task,) = parse("s", f'alter job j add python task {{"name": "t"}} with script {mark}{code}{mark};')
    assert task["CODE"] == code


def test_indented_python_is_moved_to_the_margin():
    assert parse("s", ADD.format("python", "  if a:\n    b()\n  "))[0]["CODE"] == "if a:\n  b()\n"


@settings(max_examples=300)
@given(st.data())
def test_any_damage_to_a_script_gives_statements_or_a_fault_within_it(data):
    at = data.draw(st.integers(0, len(INSPECTIONS)))
    piece = data.draw(st.sampled_from(["", *"\"'`;{}()\\:$\n", '"""', "/*", "//", "--", " begin ", "é"]))
    text = INSPECTIONS[:at] + piece + INSPECTIONS[at + data.draw(st.sampled_from([0, 1, 9, 9999])) :]
    try:
        places = [(one.line, one.column) for one in parse("s", text)]
    except Fault as fault:
        places = [(fault.line, fault.column)]
    assert all(1 <= column <= len(text.split("\n")[line - 1]) + 1 for line, column in places)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", True),
        ("list jobs; -- c", True),
        ("lsit jobs;", True),
        ("list jobs", False),
        ("select ';", False),
        ("begin select 1;", False),
        ('create job {"name":', False),
        (ADD.format("sql", "select 1;")[:-3], False),
        (ADD.format("sqll", "drop table t;")[:-3], False),
    ],
)
def test_the_shell_waits_for_the_end_of_a_statement(text, expected):
    assert is_complete(text) is expected


def compiled(script, **files):
    job = f"[[tasks]]\nname = 't'\n{script}".encode()
    return Compiler(
        reader_of({"jobs/j.toml": job} | {f"jobs/{n}.weft": t for n, t in files.items()}), None
    ).job("j")


def test_a_build_parses_script_tasks_and_knows_which_append():
    with pytest.raises(Fault, match=r"jobs/j.toml#t:1:6: expected"):
        compiled("script = 'list jbos'")
    with pytest.raises(Fault, match=r"jobs/a.weft:2:1: expected"):
        compiled("file = 'jobs/a.weft'", a=b"list jobs;\r\nlsit jobs")
    scripts = {
        b"use schema a; insert into t select 1": True,
        b"exec job other": True,
        b"// insert into t\nsave url 'http://h/insert into' as table t with replace": False,
        ADD.format("sql", "insert into t select 1").encode(): False,
    }
    for text, appends in scripts.items():
        (task,) = compiled("file = 'jobs/a.weft'", a=text).tasks
        assert (task.kind, task.must_not_repeat) == ("script", appends)


def test_a_scripts_sql_keeps_its_schema_and_the_tables_that_it_saves():
    text = "use schema a; list jobs; save url :u as table t; select * from t"
    assert as_sql(parse("s", text)) == "USE `a`;\nCREATE TABLE `t` USING parquet;\nselect * from t"


def test_the_manual_has_every_form():
    manual = " ".join((CHECKOUT / "docs/script.md").read_text().split())
    forms = {" ".join(form.split()) for action, form in FORMS.items() if action not in ("grant", "revoke")}
    assert {form for form in forms if form not in manual} == set()
