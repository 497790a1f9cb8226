"""Runs the same SQL on Spark and, translated, on PostgreSQL and DuckDB."""

import asyncio
import random
import re
from contextlib import closing, suppress
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import asyncpg
import duckdb
import pytest
import sqlglot

from hub.runtime.steps import evaluate
from hub.workflows.faults import Fault
from hub.workflows.instructions import Typed
from hub.workflows.pushdown.dialects import RUNNABLE, TITLES, dialect_named
from hub.workflows.pushdown.program import compile_plan
from hub.workflows.pushdown.types import Type
from tests.support.databases import PASSWORD, USER
from tests.support.platforms import plan_for

ZONE = "America/New_York"
PARAMETERS = """count = 3
ratio = 0.1
flag = true
since = 2031-02-01
since_text = "2031-02-01"
text = "'; SELECT \\\\' ? $1"
"""
# Each column's type, and its values as text.
TABLE = {
    "id": ("int", ["1", "2", "3", "4", "5", "6", "7"]),
    "i": ("int", ["7", "-7", "0", "1", None, "1000", "-1"]),
    "n": ("int", ["2", "3", "-4", "2", "0", None, "7"]),
    "s": ("smallint", ["3", "-3", "16000", "0", None, "1", "2"]),
    "y": ("tinyint", ["127", "-128", "0", "1", None, "1", "2"]),
    "b": ("bigint", ["9007199254740993", "-5", "0", "10", None, "3", "2147483648"]),
    "d": ("decimal(10,2)", ["2.50", "-2.50", "0.05", "99999.99", None, "-0.45", "1.00"]),
    "e": ("decimal(12,5)", ["0.00005", "-3.14159", "7.00500", "1234567.12345", "2", None, "-0.00500"]),
    "w": (
        "decimal(38,18)",
        ["1.000000000000000005", "-2.5", "0", "12345.678901234567890123", None, "5", "0.1"],
    ),
    "x": ("double", ["2.675", "-2.5", "0.5", "123456.789", None, "1e-7", "0.1"]),
    "f": ("float", ["0.1", "-2.5", "0", "1e10", None, "1", "2"]),
    "flag": ("boolean", ["true", "false", None, "true", None, "false", "true"]),
    "t": ("string", ["a", "B", "", "\u00a0 Straße İ😀b\t ", None, "50%_\\!", "a "]),
    "u": ("string", ["a", "a", "", "b", None, None, "É"]),
    "digits": ("string", ["007", " -12 ", "+3", "0", None, "1", "2"]),
    "day": (
        "date",
        ["2031-01-31", "2032-02-29", "2030-12-30", "2031-03-09", None, "2033-01-01", "1969-12-31"],
    ),
    "at": (
        "timestamp",
        ["2031-11-02 05:30:00+00", "2031-11-02 06:30:00+00", "2031-01-01 02:00:00.123456+00", *[None] * 4],
    ),
    "local": (
        "timestamp_ntz",
        ["2031-11-02 01:30:00", "2031-03-09 02:30:00", "2031-12-31 23:59:59.9", *[None] * 4],
    ),
}
SCHEMAS = {"lab.t": {name: type_ for name, (type_, _) in TABLE.items()}}


def lines_of(name):
    return re.sub(r"(?m)^--.*\n", "", Path(__file__).with_name(name).read_text())


def random_arithmetic(count):
    chance = random.Random(8)

    def one(depth):
        if not depth:
            return chance.choice(["i", "s", "d", "e", "3", "250", "0.125", "-1.5"])
        sign = chance.choice("+-*/")
        right = chance.choice(["3", "7L", "0.7", "-12.25"]) if sign == "/" else one(chance.randrange(depth))
        return chance.choice(["({})", "({})", "round({}, 2)", "coalesce({}, 1)"]).format(
            f"{one(depth - 1)} {sign} {right}"
        )

    return [f"CAST(d AS DECIMAL(8, 2)) * {one(2)}" for _ in range(count)]


EXPRESSIONS = lines_of("expressions.sql").splitlines() + random_arithmetic(30)
QUERIES = lines_of("queries.sql").split(";")[:-1]
# Spark takes far longer over many small queries than over one large one.
BATCH = f"SELECT id, {', '.join(f'{one} AS e{n}' for n, one in enumerate(EXPRESSIONS))} FROM lab.t"


def rows_as_sql(dialect, type_name):
    def cell(type_, text):
        return f"CAST({'NULL' if text is None else dialect(text)} AS {type_name(type_)})"

    columns = [[cell(type_, text) for text in texts] for type_, texts in TABLE.values()]
    return ", ".join(f"({', '.join(row)})" for row in zip(*columns, strict=True))


def comparable(rows):
    def value(one):
        if isinstance(one, Decimal):
            return f"{one:f}"
        is_instant = isinstance(one, datetime) and one.tzinfo
        return repr(one.astimezone(UTC) if is_instant else one + 0.0 if isinstance(one, float) else one)

    return sorted([value(one) for one in row] for row in rows)


def from_arrow(table):
    return comparable(zip(*(column.to_pylist() for column in table.columns), strict=True))


class DuckDb:
    dialect, mark = dialect_named("duckdb"), "?"

    def __init__(self):
        self._database = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.close = self._database.close

    def rows(self, sql, *values):
        found = self._database.sql(sql, params=values or None)
        return [] if found is None else from_arrow(found.to_arrow_table())


class Postgres:
    dialect, mark = dialect_named("postgres"), "$1"

    def __init__(self, port, database):
        self._loop = asyncio.new_event_loop()
        self._connection = self._loop.run_until_complete(
            asyncpg.connect(host="127.0.0.1", port=port, user=USER, password=PASSWORD, database=database)
        )

    def rows(self, sql, *values):
        return comparable(self._loop.run_until_complete(self._connection.fetch(sql, *values)))

    def close(self):
        self._loop.run_until_complete(self._connection.close())
        self._loop.close()


@pytest.fixture(scope="module", params=RUNNABLE)
def translated(request, postgres, platform_database):
    """Gives a query's columns and rows on the platform."""
    with closing(
        DuckDb() if request.param == "duckdb" else Postgres(postgres.port, platform_database())
    ) as db:
        dialect = db.dialect
        db.rows(dialect.spell("time zone", f"'{ZONE}'"))
        values = rows_as_sql(dialect.text, lambda type_: dialect.type_name(Type.of(type_)))
        db.rows(
            f"CREATE TABLE weft_1_t AS SELECT * FROM (VALUES {values}) t({', '.join(map(dialect.quote, TABLE))})"
        )

        def run(sql):
            program = compile_plan(plan := plan_for(sql, PARAMETERS), dialect, SCHEMAS)
            for name in program.parameters:
                db.rows(dialect.spell("set parameter", name, db.mark), Typed.of(plan.parameters[name]).text)
            step = program.steps["out"]
            return [(field.name, str(field.type)) for field in step.fields], db.rows(step.query)

        yield run


@pytest.fixture(scope="module")
def on_spark(spark):
    session = spark.newSession()
    session.conf.set("spark.sql.session.timeZone", ZONE)
    for name in ("adaptive.enabled", "codegen.wholeStage"):
        session.conf.set(f"spark.sql.{name}", "false")
    session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
    values = rows_as_sql(lambda text: f"r'{text}'", str)
    session.sql(f"SELECT * FROM VALUES {values} t({', '.join(TABLE)})").createTempView("lab_t")
    found = {}
    for sql in (BATCH, *QUERIES):
        frame = evaluate(session, plan_for(sql, PARAMETERS), lambda _: "lab_t")["out"]
        found[sql] = frame.dtypes, from_arrow(frame.toArrow())
    return found


def test_expressions_have_sparks_types_and_values(translated, on_spark):
    def by_expression(columns, rows):
        return {one: (columns[n][1], [row[n] for row in rows]) for n, one in enumerate(EXPRESSIONS, 1)}

    found, expected = by_expression(*translated(BATCH)), by_expression(*on_spark[BATCH])
    assert not [(one, found[one], expected[one]) for one in EXPRESSIONS if found[one] != expected[one]]


@pytest.mark.parametrize("number", range(len(QUERIES)))
def test_queries_give_sparks_rows(translated, on_spark, number):
    assert translated(QUERIES[number]) == on_spark[QUERIES[number]]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        *((one, "by zero") for one in ("1 / i", "x / (i * 0)", "d / (i * 0)", "7 % i", "7 div i")),
        *((one, "range|verflow|not cast") for one in ("i * 2147483647", "s * s", "CAST(d AS DECIMAL(3, 2))")),
        ("CAST(CAST(d AS STRING) AS INT)", "not in the plain form of int"),
        ("to_date(if(flag, 'today', NULL))", "not in the plain form of date"),
        ("(SELECT id FROM lab.t)", "(?i)more than one row"),
    ],
)
def test_what_fails_on_spark_fails_there_too(translated, expression, cause):
    with pytest.raises((duckdb.Error, asyncpg.PostgresError), match=cause):
        translated(f"SELECT {expression} AS v FROM lab.t")


@pytest.mark.parametrize("name", sorted(TITLES.keys() - set(RUNNABLE)))
def test_the_other_dialects_refuse_or_give_sql_that_sqlglot_reads(name):
    queries = []
    for sql in (*(f"SELECT {one} AS v FROM lab.t" for one in EXPRESSIONS), *QUERIES):
        with suppress(Fault):
            queries.append(
                compile_plan(plan_for(sql, PARAMETERS), dialect_named(name), SCHEMAS).steps["out"].query
            )
    assert len(queries) > 70
    for query in queries:
        assert isinstance(
            sqlglot.parse_one(re.sub(r" \(CASESPECIFIC\)| CHARACTER SET UNICODE", "", query), name),
            sqlglot.exp.Query,
        )
