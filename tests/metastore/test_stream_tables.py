"""A stream's table, to a Spark that knows nothing of streams."""

import json

import pytest

from tests.support.streams import Stream, record

KIND = {"type": "enum", "name": "Kind", "symbols": ["tap"]}
FIELDS = (
    ("id", "long"),
    ("at", "string"),
    ("day", {"type": "int", "logicalType": "date"}),
    ("Home", ["null", record(("kind", KIND), name="Place")], None),
    ("tags", {"type": "map", "values": {"type": "array", "items": "Kind"}}, {}),
    ("price", {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}, "\0"),
)


def test_stock_spark_reads_it_through_a_schema_change_and_cannot_overwrite_it(admin, spark, spark_fabric):
    stream = Stream(admin, spark_fabric.name, record(*FIELDS, ("old", "int", 0)))
    first = {"id": 1, "day": "2020-01-02", "Home": {"kind": "tap"}, "tags": {"a": ["tap"]}, "price": -1.5}
    stream.append([first | {"at": "2031-04-09T10:00+02:00", "old": 3}])
    stream.evolve(record(("land", "string", "pl"), *FIELDS))
    stream.append([{"id": 2, "at": 1_900_000_000, "day": "2020-01-03", "land": "de", "old": 4}])

    values = "'x', 9, now(), current_date, NULL, NULL, 1"
    where = "PARTITION (fact_year = 2031, fact_month = 4, fact_day = 9, fact_hour = 8)"
    for verb in ("INTO", "OVERWRITE"):
        with pytest.raises(Exception, match=r"(?i)weft stream append"):
            spark.sql(f"INSERT {verb} {stream.name} {where} SELECT {values}")

    columns = "id, day, Home, tags, price, land, unix_seconds(at) AS at, fact_hour"
    rows = spark.sql(f"SELECT to_json(struct({columns})) FROM {stream.name} WHERE fact_year > 2000").collect()
    assert sorted((json.loads(text) for (text,) in rows), key=lambda row: row["id"]) == [
        first | {"land": "pl", "at": 1_933_488_000, "fact_hour": 8},
        {
            "id": 2,
            "day": "2020-01-03",
            "tags": {},
            "price": 0,
            "land": "de",
            "at": 1_900_000_000,
            "fact_hour": 17,
        },
    ]
