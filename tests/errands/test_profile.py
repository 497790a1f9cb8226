import pytest

from tests.support.access import user_with
from tests.support.hubs import Refusal


def test_a_profile_has_counts_ranges_and_histograms(worker, weft, hub):
    db = worker.new_database()
    worker.sql(f"""CREATE VIEW {db}.t AS SELECT
        9007199254740993 + id % 40 AS big, id AS unique_id, CAST(id % 4 * 0.25 AS decimal(5,2)) AS price,
        CASE id WHEN 0 THEN double('NaN') WHEN 1 THEN double('inf') WHEN 2 THEN -0.0D ELSE id % 2 END AS `a ``b`,
        date_add(DATE'2031-01-01', int(id % 2)) AS day, TIMESTAMP'2031-01-01 00:00:00Z' AS at,
        if(id % 3 = 0, NULL, if(id % 3 = 1 OR id < 100, 'a', 'b')) AS text, array(id) AS list, int(NULL) AS empty
        FROM range(120000)""")
    profile = weft(f"dataset profile {db}.t --fabric {worker.fabric.name} --json")
    big, unique_id, price, floats, day, at, text, nested, empty = profile["columns"]

    def counts(column):
        return [bucket["count"] for bucket in column["histogram"]]

    assert profile["rowCount"] == 120000
    assert (big["min"], big["max"], big["distinct"]) == ("9007199254740993", "9007199254741032", 40)
    assert counts(big) == [6000] * 20
    assert not unique_id["isDistinctExact"]
    assert unique_id["distinct"] == pytest.approx(120000, rel=0.1)
    assert price["histogram"][0] == {"low": "0.00", "high": "0.04", "count": 30000}
    assert (floats["name"], floats["max"], floats["distinct"], sum(counts(floats))) == (
        "a `b",
        "1.0",
        4,
        119998,
    )
    assert [(one["low"], one["count"]) for one in day["histogram"]] == [
        ("2031-01-01", 60000),
        ("2031-01-02", 60000),
    ]
    assert at["histogram"] == [{"low": "2031-01-01 00:00:00", "high": "2031-01-01 00:00:00", "count": 120000}]
    assert text["nulls"] == 40000
    assert text["topValues"] == [{"value": "a", "count": 40033}, {"value": "b", "count": 39967}]
    assert (nested["nulls"], nested["distinct"], empty["nulls"], empty["distinct"]) == (0, None, 120000, 0)

    reader = user_with(hub, ("read", f"schema:{db}"))
    shown = weft(f"dataset profile {db}.t --fabric {worker.fabric.name} --stored", WEFT_TOKEN=reader.token)
    assert "a (40033), b (39967)" in shown
    with pytest.raises(Refusal, match="lacks `write`"):
        reader(
            "mutation($f: String!, $t: String!) { profileTable(fabric: $f, table: $t) { id } }",
            f=worker.fabric.name,
            t=f"{db}.t",
        )
