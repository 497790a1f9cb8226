import itertools
import random
from datetime import UTC, date, datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hub.errors import Invalid, Unavailable
from hub.streams.lookup import merging, scanning
from hub.streams.lookup.question import Question
from hub.streams.lookup.values import arrow_type
from hub.workflows.streams.views import compile_view

COLUMNS = {"at": "timestamp", "url": "string", "share": "double"}
URLS, SHARES = [None, "", "' OR 1 = 1 --", "é"], [None, -1.5, 2.0, "NaN"]
DAYS = ["2031-04-08", "2031-04-09", "2031-04-10"]


def plan_of(items="count(*) n", having=""):
    sql = f"SELECT url, share, to_date(at) day, {items} FROM web.hits GROUP BY 1, 2, 3 {having}"
    return compile_view(sql, "web.hits", COLUMNS, "at")


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    """Three segments' files, and the view's rows in order."""
    choose, folder = random.Random(4), tmp_path_factory.mktemp("segments")
    groups = {
        key: choose.sample(range(3), choose.randint(1, 3)) for key in itertools.product(URLS, SHARES, DAYS)
    }
    schema = pa.schema([(column.name, arrow_type(column.type)) for column in plan_of().stored])
    for segment in range(3):
        rows = [
            {"k0": url, "k1": share and float(share), "k2": date.fromisoformat(day), "a0": 1}
            for (url, share, day), segments in groups.items()
            if segment in segments
        ]
        pq.write_table(pa.Table.from_pylist(rows, schema), folder / f"{segment}.parquet", row_group_size=3)
    return [f"file:{file}" for file in folder.iterdir()], [[*key, len(at)] for key, at in groups.items()]


@pytest.mark.parametrize(("at_once", "least"), [(2000, 0), (3, 0), (3, 3)])
def test_pages_give_each_row_once_and_in_order(view, monkeypatch, at_once, least):
    monkeypatch.setattr(scanning, "_AT_ONCE", at_once)
    monkeypatch.setattr(scanning, "_KEYS_AHEAD", 10)
    (files, rows), plan = view, plan_of(having=f"HAVING n >= {least}" if least else "")
    pages = [scanning.read_page(plan, files, Question(5))]
    while pages[-1].has_more:
        assert len(pages[-1].rows) == 5
        pages.append(scanning.read_page(plan, files, Question(5, after=pages[-1].end_cursor)))
    assert [row for page in pages for row in page.rows] == [row for row in rows if row[3] >= least]


def test_a_key_is_a_value_and_a_range_takes_the_bins_that_start_in_it(view):
    files, rows = view
    since, until = datetime.fromisoformat("2031-04-08T00:00-01:00"), datetime(2031, 4, 10, tzinfo=UTC)
    for url, share in itertools.product(URLS, SHARES):
        found = scanning.read_page(plan_of(), files, Question(9, {"URL": url, "share": share}, since, until))
        assert found.rows == [row for row in rows if row[:3] == [url, share, DAYS[1]]]


def test_a_view_with_no_keys_and_no_facts_has_one_row():
    plan = compile_view("SELECT count(*), max(url) FROM web.hits", "web.hits", COLUMNS, "at")
    page = scanning.read_page(plan, [], Question(5))
    assert page.rows == [[0, None]]
    assert scanning.read_page(plan, [], Question(5, after=page.end_cursor)).rows == []
    with pytest.raises(Invalid, match="no time among its keys"):
        scanning.read_page(plan, [], Question(5, since=datetime.now(UTC)))


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"key": {"n": 1}}, "no key 'n'. Use some of: url, share, day"),
        ({"key": {"url": 1}}, "type string"),
        ({"key": {"share": [1]}}, "type double"),
        ({"key": {"day": "soon"}}, "a day such as"),
        ({"after": "é"}, "no place"),
        ({"after": "WzFd"}, "no place"),
    ],
)
def test_a_wrong_question_is_refused(view, asked, reason):
    with pytest.raises(Invalid, match=reason):
        scanning.read_page(plan_of(), view[0], Question(5, **asked))


def test_a_row_fails_as_in_spark_unless_having_drops_it(view):
    ratio = "1 / (count(*) - 1)"
    with pytest.raises(Invalid, match="division by zero"):
        scanning.read_page(plan_of(ratio), view[0], Question(99))
    found = scanning.read_page(plan_of(ratio, "HAVING count(*) > 1"), view[0], Question(99))
    assert {row[3] for row in found.rows} == {1, 0.5}


def test_a_lost_file_is_an_error_and_no_smaller_count(view, tmp_path):
    with pytest.raises(Unavailable, match="weft stream batch"):
        scanning.read_page(plan_of(), [*view[0], f"file:{tmp_path}/lost.parquet"], Question(5))


def test_duckdb_in_the_hub_reaches_no_file(view):
    for sql in (f"FROM '{view[0][0].removeprefix('file:')}'", "SET enable_external_access = true"):
        with (
            pytest.raises((duckdb.PermissionException, Invalid)),
            merging.reading(pa.table({"a": [1]})) as own,
        ):
            own.execute(sql)
