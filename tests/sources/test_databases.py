"""Tables that are mapped to a real PostgreSQL and MariaDB, on an agent's Spark."""

import json
import random

import pytest

from tests.support.agents import python
from tests.support.databases import PASSWORD, map_table, register
from tests.support.hubs import Refusal, unique
from tests.support.jobs import ended, log_of, save_job, start

IN_POSTGRES = """
CREATE TYPE mood AS ENUM ('calm', 'wild');
CREATE TABLE "Odd ""Name"" " (
    "Id" int PRIMARY KEY, "a.b, c" text, loose numeric, exact numeric(30,10), wide numeric(50,2), price money,
    naive timestamp, zoned timestamptz, day date, clock time, span interval, doc jsonb, key uuid, mood mood,
    code char(4), flag bool, bytes bytea, tags text[], ratio float8, times timestamp[], bits bit(3)
);
INSERT INTO "Odd ""Name"" " VALUES (
    1, 'né\\', 1.5, 12345678901234567890.0123456789, 1234567890123456789012345678901234567890.12, 92233720368547.75,
    '2021-03-14 02:30:00.123456', '2021-03-14 02:30:00+02', '2020-02-29', '23:59:59.5', '1 day', '{"a": 1}',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'wild', 'ab', true, '\\x00ff', '{x,"y z"}', 0.1,
    '{2021-03-14 02:30}', '101'
);
INSERT INTO "Odd ""Name"" " ("Id") VALUES (2);
CREATE TABLE copied (LIKE "Odd ""Name"" ");
CREATE SCHEMA other;
CREATE TABLE other.hidden (id int);
"""
IN_MARIADB = """
SET time_zone = '+00:00';
CREATE TABLE `Odd ``Name` (
    Id int PRIMARY KEY, `a.b, c` text, small tinyint(1), byte tinyint unsigned, big bigint unsigned, word int unsigned,
    exact decimal(30,10), naive datetime(6), zoned timestamp(6) NULL, day date, clock time, yr year, doc json,
    mood enum('calm', 'wild'), bytes varbinary(9)
);
INSERT INTO `Odd ``Name` VALUES (
    1, 'né😀', 7, 255, 18446744073709551615, 4294967295, 12345678901234567890.0123456789, '2021-03-14 02:30:00.123456',
    '2021-03-14 00:30:00', '2020-02-29', '100:00:00', 2020, '{"a": 1}', 'wild', x'0041'
);
INSERT INTO `Odd ``Name` (Id) VALUES (2);
CREATE TABLE copied LIKE `Odd ``Name`;
"""
IN_BOTH = {
    "Id": ("int", "1"),
    "exact": ("decimal(30,10)", "12345678901234567890.0123456789"),
    "naive": ("timestamp_ntz", "2021-03-14 02:30:00.123456"),
    "zoned": ("timestamp", "2021-03-14 00:30:00"),
    "day": ("date", "2020-02-29"),
    "doc": ("string", '{"a": 1}'),
    "mood": ("string", "wild"),
}
FROM_POSTGRES = IN_BOTH | {
    "a.b, c": ("string", "né\\"),
    "loose": ("decimal(38,18)", "1.500000000000000000"),
    "wide": ("string", "1234567890123456789012345678901234567890.12"),
    "price": ("decimal(23,4)", "92233720368547.7500"),
    "clock": ("string", "23:59:59.5"),
    "span": ("string", "1 day"),
    "key": ("string", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "code": ("string", "ab"),
    "flag": ("boolean", "true"),
    "bytes": ("binary", "00FF"),
    "tags": ("array<string>", "[x, y z]"),
    "times": ("array<timestamp_ntz>", "[2021-03-14 02:30:00]"),
    "bits": ("string", "101"),
    "ratio": ("double", "0.1"),
}
FROM_MARIADB = IN_BOTH | {
    "a.b, c": ("string", "né😀"),
    "small": ("tinyint", "7"),
    "byte": ("smallint", "255"),
    "big": ("decimal(20,0)", "18446744073709551615"),
    "word": ("bigint", "4294967295"),
    "clock": ("string", "100:00:00"),
    "yr": ("smallint", "2020"),
    "bytes": ("binary", "0041"),
}


@pytest.mark.parametrize(
    ("kind", "setup", "odd", "expected"),
    [
        ("postgres", IN_POSTGRES, '"Odd ""Name"" "', FROM_POSTGRES),
        ("mariadb", IN_MARIADB, "`Odd ``Name`", FROM_MARIADB),
    ],
    ids=["postgres", "mariadb"],
)
def test_values_are_read_and_written_as_they_are(request, worker, admin, kind, setup, odd, expected):
    server, db = request.getfixturevalue(kind), unique("db")
    remote = server.new_database(setup)
    done = register(admin, worker.fabric, server.new_source(admin, remote), db)
    assert [one["outcome"] for one in done] == ["created", "created"]
    table = done[0]["table"]
    columns = worker.sql(f"DESCRIBE {table}")
    as_text = ", ".join(f"{'hex' if t == 'binary' else 'string'}(`{name}`)" for name, t, _ in columns)
    full, empty = worker.sql(f"SET TIME ZONE 'UTC'; SELECT {as_text} FROM {table} ORDER BY id")
    assert {name: (t, value) for (name, t, _), value in zip(columns, full, strict=True)} == expected
    assert set(empty[1:]) == {None}
    worker.sql(f"INSERT INTO {db}.copied SELECT * FROM {table}")
    assert server.sql(remote, "SELECT * FROM copied ORDER BY 1") == server.sql(
        remote, f"SELECT * FROM {odd} ORDER BY 1"
    )


def test_only_filters_that_lose_no_row_are_sent(worker, admin, mariadb):
    """The collation ignores case, so `<>` and `<` would drop rows there. The server's log shows what came."""
    db, setup = (
        unique("db"),
        "SET time_zone = '+00:00'; CREATE TABLE t (id int, name text, at timestamp NULL);",
    )
    values = r"(1, 'a', '2020-01-01'), (2, 'A', '2020-01-02'), (3, 'B', NULL), (4, 'o''\\', NULL)"
    remote = mariadb.new_database(f"{setup} INSERT INTO t VALUES {values}")
    url = f"jdbc:mariadb://127.0.0.1:{mariadb.port}/{remote}"
    source = mariadb.new_source(admin, None, type="JDBC", url=url, host=None, port=None)
    map_table(admin, worker.fabric, source, f"{db}.t", aliases={"id": "n"})
    mariadb.sql(remote, "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1")
    filters = {
        "name = 'a'": [1],
        "name <> 'a' AND name < 'a'": [2, 3],
        r"name = 'o\'\\' OR n = 1": [1, 4],
        "at >= TIMESTAMP'2020-01-02 01:00:00+01:00' AND n NOT IN (3, 4)": [2],
    }
    query = " UNION ALL ".join(
        f"SELECT {n}, sort_array(collect_list(n)) FROM {db}.t WHERE {one}" for n, one in enumerate(filters)
    )
    assert [ids for _, ids in sorted(worker.sql(query))] == list(filters.values())
    sent = repr(mariadb.sql(remote, "SET GLOBAL general_log = 0; SELECT argument FROM mysql.general_log"))
    for condition in ("`name` = 'a'", "`at` >= '2020-01-02 00:00:00.000000'", "NOT (`id` IN (3, 4))"):
        assert condition in sent


def test_any_filter_gives_the_rows_that_it_gives_on_a_copy(worker, admin, postgres):
    values = {
        "n": ["-1", "0", "7"],
        "text": ["'a'", "'A%'", "'é'"],
        "day": ["DATE '1500-01-01'", "DATE '2020-02-29'", "DATE '2020-03-01'"],
        "zoned": [f"TIMESTAMP '2021-11-07 0{hour}:30:00+00'" for hour in (5, 6, 7)],
        "amount": ["0.1", "0.15", "2.0"],
    }
    chance, db = random.Random(8), unique("db")

    def condition(depth):
        if depth:
            return f"{chance.choice(['', 'NOT'])} ({condition(depth - 1)} {chance.choice(['AND', 'OR'])} {condition(0)})"
        column, sign = chance.choice(list(values)), chance.choice(["=", "<>", "<", ">=", "<=>"])
        return f"{column} {sign} {chance.choice(values[column])}"

    rows = (
        ", ".join([str(n), *(chance.choice([*one, "NULL"]) for one in values.values())]) for n in range(60)
    )
    remote = postgres.new_database(
        "CREATE TABLE t (id int, n int, text text, day date, zoned timestamptz, amount numeric(5,2));"
        f"INSERT INTO t VALUES ({'), ('.join(rows).replace('TIMESTAMP', '')})"
    )
    register(admin, worker.fabric, postgres.new_source(admin, remote), db)
    conditions = [condition(number % 3) for number in range(12)]
    sent = " UNION ALL ".join(f"SELECT {n}, id FROM {db}.t WHERE {one}" for n, one in enumerate(conditions))
    everything = worker.sql(f"SELECT id, array({', '.join(conditions)}) FROM {db}.t")
    expected = [[n, row_id] for row_id, passes in everything for n, passed in enumerate(passes) if passed]
    assert sorted(worker.sql(sent)) == sorted(expected) != []


@pytest.fixture(scope="module")
def shop(hub, worker, postgres):
    """The database there, the source, and the database here."""
    remote = postgres.new_database(
        """CREATE TABLE totals (id int PRIMARY KEY, total numeric(9,2) CHECK (total > 0));
        CREATE TABLE orders AS SELECT n AS id, n * 1.5 AS amount, 'x' AS note FROM generate_series(1, 3) n;
        CREATE TABLE parents (id int PRIMARY KEY); CREATE TABLE children (id int REFERENCES parents ON DELETE CASCADE);
        CREATE SCHEMA other; CREATE VIEW other.v AS SELECT 1 AS a, 2 AS "A" """
    )
    source, db = postgres.new_source(hub.admin, remote), unique("db")
    register(hub.admin, worker.fabric, source, db, tables=["totals", "orders", "parents"])
    return remote, source, db


def test_the_commands_test_list_and_map(weft, worker, shop):
    _, source, db = shop
    on = f"--fabric {worker.fabric.name} --json"
    assert weft(f"source test {source} {on}")["product"] == "PostgreSQL"
    listed = [f"{one['remoteSchema']}.{one['remoteTable']}" for one in weft(f"source tables {source} {on}")]
    assert listed == ["other.v", "public.children", "public.orders", "public.parents", "public.totals"]
    (failed,) = register(worker.hub.admin, worker.fabric, source, db, remoteSchema="other")
    assert "Give one an alias" in failed["error"]
    weft(f"source map {source} {db}.v --remote-schema other --alias A=b --type b=string {on}")
    assert worker.sql(f"SELECT a, b FROM {db}.v") == [[1, "2"]]


def test_a_write_is_whole_or_changes_nothing(worker, postgres, shop):
    remote, _, db = shop
    worker.sql(
        f"INSERT OVERWRITE {db}.totals VALUES (1, 1); INSERT OVERWRITE {db}.totals SELECT id, total + 1 FROM {db}.totals"
    )
    for statement, message in (
        (f"INSERT OVERWRITE {db}.totals VALUES (5, 5), (6, -1)", "violates check constraint"),
        (f"INSERT INTO {db}.totals SELECT id, 1 FROM range(10500, 0, -1)", "duplicate key"),
        (f"INSERT OVERWRITE {db}.parents VALUES (1)", "would change children too"),
    ):
        with pytest.raises(Refusal, match=message):
            worker.sql(statement)
    assert postgres.sql(remote, "SELECT * FROM totals") == [["1", "2.00"]]


def test_a_job_reads_and_writes_them_in_workflows_and_scripts(worker, admin, postgres, project, shop):
    remote, _, db = shop
    worker.sql(
        f"""CREATE TABLE {db}.rates USING parquet AS SELECT 2 AS rate;
        CREATE VIEW {db}.large AS SELECT id, amount FROM {db}.orders WHERE id > 1"""
    )
    project.save(
        {
            "workflows/w/workflow.toml": f'[outputs.s]\ndataset = "{db}.totals"\nchecks = {{ unique = ["id"] }}',
            "workflows/w/steps/s.sql": f"SELECT amount * rate AS total, id FROM {db}.large, {db}.rates",
        }
    )
    script = f"""
from hub.runtime.asking import ask
spark.table("{db}.totals").selectExpr("id + 10", "total").write.insertInto("{db}.totals")
spark.table("{db}.totals").explain("formatted")
print("It is", ask("mapped_table", table="{db}.totals")["source"]["password"])"""
    job = save_job(project, 'first\nworkflow = "w"', python("second", script, 'after = ["first"]'))
    run = ended(admin, start(admin, job, worker.fabric), 120)
    assert run["error"] is None
    assert postgres.sql(remote, "SELECT * FROM totals ORDER BY 1") == [
        ["2", "6.00"],
        ["3", "9.00"],
        ["12", "6.00"],
        ["13", "9.00"],
    ]
    attempt = run["tasks"][0]["attempts"][0]
    assert attempt["written"] == [{"dataset": {"name": f"{db}.totals"}, "rows": 2}]
    assert {"dataset": {"name": f"{db}.orders"}} in attempt["read"]
    assert "It is ***" in log_of(admin, run["id"])
    shown = worker.sql(f"EXPLAIN EXTENDED TABLE {db}.orders") + worker.sql(f"SHOW CREATE TABLE {db}.orders")
    assert PASSWORD not in json.dumps(shown)


def test_a_changed_table_is_refused_until_it_is_registered_again(worker, admin, postgres):
    db, remote = (
        unique("db"),
        postgres.new_database("CREATE TABLE t AS SELECT 1 AS id, 1 AS amount, 1 AS gone"),
    )
    source = postgres.new_source(admin, remote)
    map_table(admin, worker.fabric, source, f"{db}.old", remoteTable="t", aliases={"id": "n"})
    postgres.sql(
        remote, "ALTER TABLE t ALTER amount TYPE float8 USING 1.5, DROP gone, ADD added int DEFAULT 7"
    )
    assert worker.sql(f"ALTER TABLE {db}.old RENAME TO {db}.new; SELECT n FROM {db}.new") == [[1]]
    for column, message in (
        ("amount", "was int4 and is now float8. Refresh"),
        ("gone", "lost its column gone"),
    ):
        with pytest.raises(Refusal, match=message):
            worker.sql(f"SELECT {column} FROM {db}.new")
    assert [(one["table"], one["outcome"]) for one in register(admin, worker.fabric, source, db)] == [
        (f"{db}.new", "refreshed")
    ]
    assert worker.sql(f"SELECT n, amount, added FROM {db}.new") == [[1, 1.5, 7]]
    worker.sql(f"DROP TABLE {db}.new PURGE")
    assert postgres.sql(remote, "SELECT count(*) FROM t") == [["1"]]


def test_what_cannot_work_says_why(worker, admin, mariadb):
    db, remote = unique("db"), mariadb.new_database("CREATE TABLE t (id int) ENGINE MyISAM")
    for wrong, message in (
        ({"user": "nobody"}, "Access denied"),
        ({"type": "SQLSERVER"}, "no JDBC driver com.microsoft"),
    ):
        with pytest.raises(Refusal, match=message):
            register(admin, worker.fabric, mariadb.new_source(admin, remote, **wrong), db)
    register(admin, worker.fabric, mariadb.new_source(admin, remote), db)
    with pytest.raises(Refusal, match="MyISAM cannot undo"):
        worker.sql(f"INSERT INTO {db}.t VALUES (1)")
