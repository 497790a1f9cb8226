"""Partials of random splits, merged, against the same SQL over all the facts. And the look-up against both."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from hub.runtime.guard import _restrict
from hub.runtime.json_rows import json_rows
from hub.streams.lookup.question import Question
from hub.streams.lookup.scanning import read_page
from hub.workflows.streams.view_plan import SQL_SETTINGS, WRITE_OPTIONS, WRITE_SETTINGS
from hub.workflows.streams.views import compile_view

COLUMNS = {
    "id": "bigint",
    "at": "timestamp",
    "url": "string",
    "ms": "int",
    "share": "float",
    "price": "decimal(9,2)",
    "rate": "decimal(38,18)",
    "geo": "struct<country:string,lat:double>",
    "tags": "array<string>",
}
VIEWS = {
    "bins": """
        SELECT p.url, date_trunc('hour', at) AS hour, trunc(at, 'month') month, date_trunc('week', at) week,
            to_date(at), count(*) AS views, round(avg(ms), 1), sum(ms) ms, min(at), max(geo.country),
            count_if(ms > 500) / count(*), avg(price), avg(rate), sum(price * ms) FILTER (WHERE ms % 2 = 0) paid,
            max(share), sum(geo.lat) - min(geo.lat) spread, bool_or(ms < 50), upper(url) || '!' shout,
            approx_count_distinct(tags) tags, approx_count_distinct(geo.country) countries
        FROM web.facts p WHERE ms IS NULL OR ms NOT BETWEEN 100 AND 150
        GROUP BY 1, hour, 3, week, to_date(p.at) HAVING ms IS NULL OR views > 1 AND max(ms) > 200""",
    "keys": r"""
        SELECT window(at, '90 minutes'), regexp_extract(url, '/(\\w)', 1) letter, facts.geo.country, share,
            round(price / 500) band, exists(tags, tag -> tag = '\u00e9') AS is_tagged, binary(url) bytes,
            CAST(date_trunc('year', at) AS timestamp_ntz) year, count(ms), avg(share), min(price),
            max(get(tags, 0) || split(url || '/', '/')[1]) part, sum(ms div 7 + 2L * -ms / 8) mixed,
            count(try_cast(substring(url, 2) AS int)) tried, max(position('a' IN trim(BOTH '/' FROM url))) place,
            min(timestampadd(HOUR, 1, at - INTERVAL 2 DAYS)) moved, max(extract(minute FROM at)) latest,
            count_if(url NOT LIKE '/a%' AND ms NOT IN (1, 2) AND url RLIKE r'\w' OR url = 'it\'s') odd
        FROM web.facts GROUP BY ALL""",
    "nothing": """
        SELECT count(*), sum(price), avg(ms), avg(price), min(url), approx_count_distinct(url) urls,
            coalesce(max(ms), -1) slowest, 'all' AS scope
        FROM web.facts WHERE id < 0""",
}


def random_facts(count):
    choose, start = random.Random(9), datetime(2030, 12, 31, 21, tzinfo=UTC)

    def maybe(value):
        return None if choose.random() < 0.25 else value

    for number in range(count):
        url = choose.choice([None, "", "/a", "/é", "/it's"])
        measures = {
            "ms": maybe(choose.randrange(1000)),
            "price": maybe(f"{choose.randrange(-(10**5), 10**5) / 100:.2f}"),
            "rate": maybe(f"{choose.randrange(-99, 99)}.{choose.randrange(10**18):018}"),
            # Eighths, whose sum is the same in any order.
            "geo": maybe({"country": maybe(choose.choice(["", "NZ"])), "lat": choose.randrange(800) / 8}),
            "tags": maybe(choose.sample(["a", "é", ""], choose.randrange(3))),
            "share": maybe(choose.choice([0.1, "NaN"])),
        }
        at = start + timedelta(seconds=choose.uniform(0, 6 * 3600))
        fact = {"id": number, "at": at.isoformat(), "url": url, "split": choose.randrange(3)}
        yield fact | ({} if url == "" else measures)


@pytest.fixture(scope="module")
def session(spark, tmp_path_factory):
    own = spark.newSession()
    quick = {"spark.sql.codegen.wholeStage": "false", "spark.sql.adaptive.enabled": "false"}
    for name, value in (SQL_SETTINGS | WRITE_SETTINGS | quick).items():
        own.conf.set(name, value)
    file = tmp_path_factory.mktemp("facts") / "facts.json"
    file.write_text("\n".join(map(json.dumps, random_facts(600))))
    schema = ", ".join(f"{name} {type_}" for name, type_ in COLUMNS.items())
    own.read.json(str(file), f"{schema}, split int", mode="FAILFAST").createTempView("every_fact")
    return own


def write_segments(session, plan, source, folder):
    """Two splits merged into one, and the third as it is."""
    one, two, three = (
        f"(WITH facts AS (SELECT * FROM {source} WHERE split = {split}) {plan.partial_sql})"
        for split in range(3)
    )
    rows = session.sql(f"(WITH partials AS ({one} UNION ALL {two}) {plan.merge_sql}) UNION ALL {three}")
    assert rows.dtypes == [(column.name, column.type) for column in plan.stored]
    rows.write.options(**WRITE_OPTIONS).parquet(str(folder))
    session.read.schema(rows.schema).parquet(str(folder)).createOrReplaceTempView("segments")
    return [f"file:{file}" for file in folder.glob("*.parquet")]


def rows_of(frame):
    return sorted(json_rows(frame, 10_000)[1], key=json.dumps)


def looked_up(plan, files, **asked):
    return sorted(read_page(plan, files, Question(10_000, **asked)).rows, key=json.dumps)


@pytest.mark.parametrize("view", VIEWS)
def test_merged_partials_and_a_look_up_give_what_the_sql_gives_over_all_facts(session, tmp_path, view):
    plan = compile_view(VIEWS[view], "web.facts", COLUMNS, "at")
    files = write_segments(session, plan, "every_fact", tmp_path / "segments")
    # A sketch of a few values is exact.
    exact = VIEWS[view].replace("approx_count_distinct(", "count(DISTINCT ")
    direct = session.sql("WITH facts AS (SELECT * FROM every_fact) " + exact.replace("web.facts", "facts"))
    served = session.sql(plan.serving_sql("segments"))
    assert served.dtypes == direct.dtypes == [(column.name, column.type) for column in plan.columns]
    expected = rows_of(direct)
    assert rows_of(served) == expected != []
    assert looked_up(plan, files) == expected
    keys = [(number, column.name) for number, column in enumerate(plan.columns) if column.key]
    for row in random.Random(1).choices(expected, k=3):
        for number, name in keys:
            alike = [other for other in expected if other[number] == row[number]]
            assert looked_up(plan, files, key={name: row[number]}) == alike


def test_a_look_up_estimates_distinct_values_just_as_spark_does(session, tmp_path):
    sql = "SELECT size, approx_count_distinct(id), approx_count_distinct(id, 0.01) FROM web.facts GROUP BY 1"
    plan = compile_view(sql, "web.facts", {"id": "bigint", "size": "int"}, "at")
    # Of each size, one split holds few values: its sketch is still a list when the others are not.
    source = """(SELECT id, size, CASE WHEN id % 97 = 0 THEN 2 ELSE id % 2 END split
        FROM range(20000), VALUES 5, 300, 390, 700, 1600, 5000, 20000 sizes(size) WHERE id < size)"""
    files = write_segments(session, plan, source, tmp_path / "segments")
    served = rows_of(session.sql(plan.serving_sql("segments")))
    assert looked_up(plan, files) == looked_up(plan, files[::-1]) == served
    assert len(served) == 7
    for size, usual, fine in served:
        assert (usual, fine) == (pytest.approx(size, rel=0.05), pytest.approx(size, rel=0.03))


def test_restricted_analysts_may_run_the_serving_sql(spark):
    _restrict(restricted := spark.newSession())
    parser = restricted._jsparkSession.sessionState().sqlParser()
    with pytest.raises(Exception, match="FORBIDDEN"):
        parser.parsePlan("SELECT reflect('java.lang.Math', 'abs', 1)")
    for sql in VIEWS.values():
        assert parser.parsePlan(compile_view(sql, "web.facts", COLUMNS, "at").serving_sql("web.segments"))
