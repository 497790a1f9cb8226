"""What an append makes of a file, with no hub."""

import codecs
import gzip
import io
import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import fastavro
import pytest

from hub.errors import Invalid, LimitExceeded
from hub.streams.intake import id_files, identity, reading, steps
from hub.streams.intake.protocol import body_file
from hub.streams.intake.validating import Shape
from hub.workflows.streams.stored_schema import avro_of, remembering, tree_of, with_timestamp
from tests.support.streams import MILLIS, avro_file, lines, record

EIGHT = datetime(2031, 4, 9, 8, tzinfo=UTC)
SECONDS = int(EIGHT.timestamp())
PLACE = record(("city", "string"), ("zip", ["null", "int"], None), name="Place")
KIND = {"type": "enum", "name": "Kind", "symbols": ["other", "tap"], "default": "other"}
PRICE = {"type": "bytes", "logicalType": "decimal", "precision": 24, "scale": 2}
RICH = record(
    ("at", MILLIS),
    ("home", ["null", PLACE], None),
    ("stops", {"type": "array", "items": "Place"}, []),
    ("tags", {"type": "map", "values": "double"}, {}),
    ("kind", KIND, "other"),
    ("price", PRICE, "\0"),
    ("ratio", "float", 0.1),
    ("on", {"type": "int", "logicalType": "date"}, 0),
    ("key", ["null", {"type": "string", "logicalType": "uuid"}], None),
    ("raw", {"type": "fixed", "name": "Two", "size": 2}, "ab"),
    ("n", "int", 0),
)
FULL = {
    "at": "2031-04-09T10:00:00+02:00",
    "home": {"city": "Łódź"},
    "stops": [{"zip": 7, "city": "a"}],
    "tags": {"b": 1, "a": 0.5},
    "kind": "tap",
    "price": "12.5",
    "ratio": 0.3,
    "on": "2031-04-09",
    "key": "AAAAAAAA-0000-0000-0000-000000000001",
    "raw": "\xff\0",
}
STORED = FULL | {
    "at": EIGHT,
    "home": {"city": "Łódź", "zip": None},
    "price": Decimal("12.50"),
    "ratio": 0.30000001192092896,
    "on": date(2031, 4, 9),
    "key": UUID(FULL["key"]),
    "raw": b"\xff\0",
    "n": 0,
}


def shape_of(*versions, id=None):
    known = None
    for schema in versions:
        known = remembering(with_timestamp(tree_of(schema), "at"), known)
    return Shape(known, id, "at")


@pytest.fixture
def stored(tmp_path_factory):
    """The facts in each hour's file."""

    def run(body, *versions, id=None):
        folder, tree = tmp_path_factory.mktemp("append"), json.dumps(shape_of(*versions).tree)
        body_file(folder).write_bytes(body)
        prepared = steps.prepare(str(folder), tree, id, "at", "00" * 16)
        hours = steps.write(str(folder), tree, f"file:{folder}/out", **prepared)
        return {h: list(fastavro.reader(io.BytesIO((folder / f"out/{h}.avro").read_bytes()))) for h in hours}

    return run


@pytest.fixture
def hashed(tmp_path):
    def run(body, *versions):
        (tmp_path / "body").write_bytes(body)
        (facts,) = reading.chunks(tmp_path / "body", shape := shape_of(*versions))
        return identity.hasher(shape, bytes(16))(facts).hex()

    return run


def test_every_type_is_stored_alike_from_json_and_from_avro(stored, hashed):
    for body in (lines([FULL]), avro_file(RICH, [STORED]), avro_file(RICH, [STORED], "snappy")):
        assert stored(body, RICH) == {SECONDS // 3600: [STORED]}
        assert hashed(body, RICH) == hashed(lines([dict(reversed(FULL.items()))]), RICH)


@pytest.mark.parametrize("schema", [RICH, record(("at", MILLIS), ("n", "long"))])
def test_a_whole_number_with_a_point_is_that_integer(hashed, schema):
    assert hashed(b'{"at": 0, "n": 1200.0}', schema) == hashed(b'{"at": 0, "n": 1200}', schema)


def test_a_decimal_that_is_a_json_number_keeps_every_digit(stored):
    ((fact,),) = stored(b'{"at": 0, "price": -12345678901234567890.12, "ratio": 0.5}', RICH).values()
    assert (fact["price"], fact["ratio"]) == (Decimal("-12345678901234567890.12"), 0.5)


@pytest.mark.parametrize("kind", [MILLIS, MILLIS | {"logicalType": "timestamp-micros"}, "long", "string"])
def test_every_spelling_of_a_time_is_one_fact_in_utc(stored, kind):
    texts = [
        "2031-04-09T08:00:00.250Z",
        "2031-04-08 22:30:00,25-09:30",
        "20310409t090000.25+01",
        f"{SECONDS}250",
    ]
    numbers = [SECONDS + 0.25, *((SECONDS * 1000 + 250) * 1000**power for power in range(3))]
    found = stored(lines({"at": at} for at in texts + numbers), record(("at", kind)))
    assert found == {SECONDS // 3600: [{"at": EIGHT.replace(microsecond=250_000)}]}


def test_another_timestamp_takes_its_declared_unit_where_a_numbers_size_leaves_doubt(stored):
    ends = {-1000: datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC), SECONDS: EIGHT, SECONDS * 10**6: EIGHT}
    ends[253_402_214_400_000] = datetime(9999, 12, 31, tzinfo=UTC)
    (facts,) = stored(
        lines({"at": 0, "end": end} for end in ends), record(("at", MILLIS), ("end", MILLIS))
    ).values()
    assert [fact["end"] for fact in facts] == list(dict.fromkeys(ends.values()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"at": "2031-04-09T08:00:00"}, "'at', '2031-04-09T08:00:00', has no offset"),
        ({"at": "09/04/2031"}, "'at', .* is no ISO 8601 time"),
        ({"at": 86400}, "'at', 86400, .* its unit cannot be told"),
        ({"at": True}, "'at', true, is no time"),
        ({"at": None}, "'at', null, is no time"),
        ({"at": "0001-01-01T00:00:00+05:00"}, "'at', .* outside the years"),
        ({"home": {"city": 5}}, "'home.city' is 5"),
        ({"home": {}}, "'home.city' is missing"),
        ({"stops": [{"cty": "a"}]}, "'stops.0.cty' is not in the stream's schema"),
        ({"kind": "tapp"}, "'kind' is 'tapp'. It should be 'other' or 'tap'"),
        ({"n": 2**31}, "'n' is 2147483648"),
        ({"n": 1.5}, "'n' is 1.5"),
        ({"n": "1"}, "'n' is '1'"),
        ({"n": True}, "'n' is true"),
        ({"ratio": 1e300}, "'ratio', .* too large"),
        ({"ratio": float("nan")}, "'ratio' is nan"),
        ({"price": 1.005}, "'price', 1.005, does not fit"),
        ({"price": "NaN"}, "'price', 'NaN', is no decimal"),
        ({"raw": "abc"}, "'raw', 'abc', has 3 bytes"),
        ({"on": "2031-02-30"}, "'on', .* is no date"),
    ],
)
def test_a_bad_fact_is_named_by_its_line_and_field(stored, change, message):
    with pytest.raises(Invalid, match=f"^Line 3: the field {message}"):
        stored(lines([FULL]) + b"\n" + lines([FULL | change]), RICH)


@pytest.mark.parametrize(
    "body", [b'{"at": 0', b'[{"at": 0}]', b'{"at": "\xff"}', '{"at": 0}'.encode("utf-16")]
)
@pytest.mark.parametrize("schema", [RICH, record(("at", MILLIS))])
def test_what_is_no_json_object_is_refused(stored, body, schema):
    with pytest.raises(Invalid, match=r"^Line 1: this is no JSON object"):
        stored(body, schema)


def test_a_mark_crlf_blank_lines_and_gzip_members_change_nothing(stored):
    plain = lines([FULL, FULL | {"n": 1}])
    untidy = codecs.BOM_UTF8 + plain.replace(b"\n", b"\r\n \r\n").rstrip()
    assert stored(gzip.compress(untidy[:99]) + gzip.compress(untidy[99:]), RICH) == stored(plain, RICH)
    assert stored(b"", RICH) == {}


@pytest.mark.parametrize(
    "body", [gzip.compress(lines([FULL])), avro_file(RICH, [STORED])], ids=["gzip", "avro"]
)
def test_a_file_that_was_cut_short_is_refused(stored, body):
    with pytest.raises(Invalid, match="Check that it is whole"):
        stored(body[:-5], RICH)


def test_a_contents_hash_outlasts_added_removed_and_newly_defaulted_fields(hashed):
    first = record(("at", MILLIS), ("a", "long"), ("old", "string", ""), ("home", PLACE))
    grown = PLACE | {"fields": [*PLACE["fields"], {"name": "land", "type": "string", "default": "pl"}]}
    second = record(("home", grown), ("new", "double", 1), ("a", "long", 5), ("at", MILLIS))
    fact = {"at": SECONDS, "a": 5, "old": "x", "home": {"city": "c"}}
    # Hubs have this stored.
    assert hashed(lines([fact]), first) == "caf70b1faf487e79ec189808babef6ac"
    for same in (fact, fact | {"new": 1.0}):
        assert hashed(lines([same]), first, second) == hashed(lines([fact]), first)
    others = ({}, {"new": 2}, {"old": ""}, {"home": {"city": "c", "land": "de"}})
    assert len({hashed(lines([fact | other]), first, second) for other in others}) == len(others)


def test_an_older_or_newer_avro_file_resolves_unless_a_value_would_be_lost(stored):
    current = record(("at", MILLIS), ("kind", KIND, "tap"))
    newer = record(
        ("at", MILLIS), ("kind", KIND | {"symbols": ["other", "tap", "swipe"]}), ("more", "int", 0)
    )
    older = avro_file(record(("at", "long")), [{"at": SECONDS}])
    assert list(stored(older, current).values()) == [[{"at": EIGHT, "kind": "tap"}]]
    facts = [{"at": EIGHT, "kind": "swipe", "more": more} for more in (0, 1)]
    assert list(stored(avro_file(newer, facts[:1]), current).values()) == [[{"at": EIGHT, "kind": "other"}]]
    with pytest.raises(Invalid, match=r"^Record 2: the field 'more', 1, would be lost"):
        stored(avro_file(newer, facts), current)


def test_a_stored_schema_names_no_class_for_java_to_load():
    schema = record(("at", MILLIS), ("s", {"type": "string", "java-class": "java.io.File"}))
    assert "java" not in json.dumps(avro_of(tree_of(schema)))


@pytest.mark.parametrize("seed", range(3))
def test_each_hour_gets_the_first_copy_of_each_fact_across_chunks_and_pieces(stored, monkeypatch, seed):
    for module, name, size in (
        (reading, "CHUNK_BYTES", 2000),
        (id_files, "_IN_A_PIECE", 90),
        (steps, "_BLOCK_BYTES", 99),
    ):
        monkeypatch.setattr(module, name, size)
    draw, first, expected = random.Random(seed).randrange, {}, {}
    facts = [{"id": draw(400), "at": SECONDS + draw(20_000), "n": n} for n in range(700)]
    for fact in facts:
        if first.setdefault(fact["id"], fact) is fact:
            expected.setdefault(fact["at"] // 3600, []).append(fact["n"])
    found = stored(lines(facts), record(("id", "int"), ("at", MILLIS), ("n", "int")), id="id")
    assert {hour: [fact["n"] for fact in of_hour] for hour, of_hour in found.items()} == expected


def test_limits_are_stated(stored, monkeypatch):
    with pytest.raises(LimitExceeded, match="Line 2 is over"):
        stored(lines([FULL]) + b"x" * (reading.LONGEST_LINE + 1), RICH)
    monkeypatch.setattr(steps, "MOST_HOURS", 1)
    with pytest.raises(LimitExceeded, match="Send it in parts"):
        stored(lines([{"at": 0}, {"at": SECONDS}]), RICH)
