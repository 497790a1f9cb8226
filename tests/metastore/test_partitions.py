import operator
from contextlib import suppress

import pytest
from hive_metastore.ttypes import (
    AddPartitionsRequest,
    AlreadyExistsException,
    EnvironmentContext,
    MetaException,
    NoSuchObjectException,
)
from hypothesis import given
from hypothesis import strategies as st

from hub.errors import Invalid
from hub.metastore import filter_syntax, names
from tests.support.hive import folder, new_database, partition, put_file, table

NULL = "__HIVE_DEFAULT_PARTITION__"
STRINGS = [
    '7" disc',
    "o'clock",
    "a\\b",
    "c++17",
    "ccc",
    "v1.0",
    "v1x0",
    "f(x",
    "EU",
    "eu",
    "a\0b",
    "é",
    "dir\\",
]
NUMBERS = [-(2**63), -10, -1, 0, 9, 10, 100, 2**63 - 1]
SIGNS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@pytest.fixture(scope="module")
def filtered(fabric):
    client = fabric.connect()
    database = new_database(client)
    tables = {
        "s": ("string", STRINGS),
        "n": ("bigint", [*map(str, NUMBERS), NULL]),
        "date": ("date", ["2031-04-08", "2031-04-09", "2031-04-10", NULL]),
    }
    for key, (key_type, values) in tables.items():
        client.create_table(table(database, key, keys=f"{key} {key_type}"))
        client.add_partitions([partition(database, key, value) for value in values])
    return lambda key, text: {p.values[0] for p in client.get_partitions_by_filter(database, key, text, -1)}


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("date", "date >= 2031-04-09", ["2031-04-09", "2031-04-10"]),
        ("date", 'date >= "2031-04-09"', ["2031-04-09", "2031-04-10"]),
        ("date", '(date) not in ("2031-04-09", 2031-04-10)', ["2031-04-08"]),
        ("n", "9 < n AND N <= 100", ["10", "100"]),
        ("n", "(n) in (9, 10, 11)", ["9", "10"]),
        ("n", "n not between -10 and 100 and `n` <=> -9223372036854775808", ["-9223372036854775808"]),
        ("n", "(struct(n, n)) in (const struct(9, 9), struct(10, 0))", ["9"]),
        ("date", "date == DATE '2031-04-09'", ["2031-04-09"]),
        ("n", "n between -1 and 9", ["-1", "0", "9"]),
        ("n", "n = -1 or n = 9 and n = 10", ["-1"]),
        ("s", "s = '7\" disc'", ['7" disc']),
        ("s", 's = "o\'clock"', ["o'clock"]),
        ("s", 's = "a\\b"', ["a\\b"]),
        ("s", 's = "EU"', ["EU"]),
        ("s", 's = "dir\\" or s = "eu"', ["dir\\", "eu"]),
        ("s", 's = ""', []),
        ("s", 's like "c++.*"', ["c++17"]),
        ("s", 's like ".*(x"', ["f(x"]),
        ("s", 's like "a.b"', ["a\\b", "a\0b"]),
        ("s", 's like "."', ["é"]),
        ("s", 's = "\' OR 1=1 --"', []),
    ],
)
def test_filters(filtered, key, text, expected):
    assert filtered(key, text) == set(expected)


@pytest.mark.parametrize(
    "text", ["n = = 1", "nokey = 1", "n = 1 garbage", 'n = "x"', 'n like "1"', "n = 1.5", "(n = 1"]
)
def test_a_bad_filter_is_an_error_and_never_an_empty_list(filtered, text):
    with pytest.raises(MetaException, match="INVALID"):
        filtered("n", text)


def test_a_filter_of_two_thousand_terms_works_flat_and_in_brackets(filtered):
    terms = [f"n = {n}" for n in range(1, 2001)]
    nested = "(" * 1999 + terms[0] + "".join(f" or {term})" for term in terms[1:])
    assert filtered("n", " or ".join(terms)) == filtered("n", nested) == {"9", "10", "100"}


def _comparison(sign, value):
    return f"n {sign} {value}", {n for n in NUMBERS if SIGNS[sign](n, value)}


def _joined(left, word, right):
    return f"({left[0]} {word} {right[0]})", left[1] | right[1] if word == "or" else left[1] & right[1]


@given(
    st.recursive(
        st.builds(
            _comparison, st.sampled_from(list(SIGNS)), st.sampled_from(NUMBERS) | st.integers(-200, 200)
        ),
        lambda inner: st.builds(_joined, inner, st.sampled_from(["and", "or"]), inner),
        max_leaves=8,
    )
)
def test_any_filter_on_integers_agrees_with_arithmetic(filtered, case):
    assert filtered("n", case[0]) == set(map(str, case[1]))


@given(st.lists(st.text(min_size=1), min_size=2, max_size=2))
def test_any_values_come_back_from_their_partition_name(values):
    name = names.partition(["a", "b"], values)
    assert name.count("/") == 1
    assert list(names.partition_spec(name).values()) == values


def test_names_are_escaped_once_and_values_stay_raw(hms, db):
    expected = {
        "08:15 am": "08%3A15 am",
        "in/out": "in%2Fout",
        "k=v": "k%3Dv",
        "50%": "50%25",
        "%2F": "%252F",
        "a+b": "a+b",
    }
    hms.create_table(table(db, "t", keys="s string"))
    hms.add_partitions([partition(db, "t", value) for value in expected])
    listed = hms.get_partition_names(db, "t", -1)
    assert listed == sorted(f"s={name}" for name in expected.values())
    fetched = hms.get_partitions_by_names(db, "t", listed)
    assert {p.values[0]: folder(p.sd.location).name[2:] for p in fetched} == expected


def test_partial_specs_compare_exactly(hms, db):
    hms.create_table(table(db, "t", keys="v string,n int"))
    hms.add_partitions([partition(db, "t", v, n) for v in ("v1.0", "v1x0") for n in ("1", "01", NULL)])
    assert len(hms.get_partitions_ps(db, "t", ["v1.0"], -1)) == 3
    assert hms.get_partition_names_ps(db, "t", ["", "1"], -1) == ["v=v1.0/n=1", "v=v1x0/n=1"]
    assert hms.get_partition_names_ps(db, "t", ["", NULL], 1) == [f"v=v1.0/n={NULL}"]


def test_a_partition_comes_back_as_it_was_added_and_descriptors_are_shared(hub, hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    before = hub.sql("SELECT count(*) FROM hive_descriptors")[0][0]
    request = AddPartitionsRequest(db, "t", [partition(db, "t", str(n)) for n in range(10)], False)
    added = hms.add_partitions_req(request).partitions
    assert hms.get_partitions(db, "t", -1) == added
    assert hub.sql("SELECT count(*) FROM hive_descriptors")[0][0] <= before + 1


def test_a_batch_with_a_duplicate_adds_nothing(fabric, hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    hms.add_partition(partition(db, "t", "9"))
    batch = [partition(db, "t", k) for k in "129"]
    with pytest.raises(AlreadyExistsException):
        hms.add_partitions(batch)
    assert hms.get_partition_names(db, "t", -1) == ["k=9"]
    assert [path.name for path in (fabric.warehouse / f"{db}.db/t").iterdir()] == ["k=9"]
    assert len(hms.add_partitions_req(AddPartitionsRequest(db, "t", batch, True)).partitions) == 2


def test_a_renamed_partition_takes_its_files_along(hms, db):
    hms.create_table(table(db, "t", keys="a int,b int"))
    added = hms.add_partition(partition(db, "t", "1", "1"))
    file = put_file(added.sd.location)
    added.values = ["2", "2"]
    hms.rename_partition(db, "t", ["1", "1"], added)
    renamed = hms.get_partition(db, "t", ["2", "2"])
    assert (folder(renamed.sd.location) / file.name).exists()
    assert (renamed.parameters["numFiles"], renamed.parameters["totalSize"]) == ("1", "4")
    assert not file.parents[1].exists()
    with pytest.raises(NoSuchObjectException):
        hms.get_partition(db, "t", ["1", "1"])


def test_cascade_gives_partitions_the_tables_new_columns(hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    hms.add_partition(partition(db, "t", "1"))
    wider = table(db, "t", "id int,more string", keys="k int")
    hms.alter_table_with_environment_context(db, "t", wider, EnvironmentContext({"CASCADE": "true"}))
    assert hms.get_partition(db, "t", ["1"]).sd.cols == wider.sd.cols


def test_a_table_made_again_has_none_of_the_old_partitions(hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    hms.add_partition(partition(db, "t", "1"))
    hms.drop_table(db, "t", True)
    hms.create_table(table(db, "t", keys="k int"))
    assert hms.get_partitions(db, "t", -1) == []


def test_forty_thousand_partitions_are_listed_and_fetched_whole(fabric, hms, db):
    hms.create_table(table(db, "t", keys="k int", location="s3a://elsewhere/t", kind="EXTERNAL_TABLE"))
    batch = [partition(db, "t", str(n)) for n in range(40_000)]
    with pytest.raises(Exception, match="twice"):
        hms.add_partitions([*batch, batch[0]])
    assert hms.add_partitions(batch) == 40_000
    listed = hms.get_partition_names(db, "t", -1)
    assert listed == sorted(f"k={n}" for n in range(40_000))
    assert [f"k={p.values[0]}" for p in hms.get_partitions_by_names(db, "t", listed)] == listed
    assert len(hms.get_partitions(db, "t", 30_000)) == 30_000
    assert hms.get_num_partitions_by_filter(db, "t", "k >= 39000") == 1000


def test_a_filter_works_on_a_key_past_the_indexed_ones(hms, db):
    hms.create_table(table(db, "t", keys="a int,b int,c int,d int,e int"))
    hms.add_partitions([partition(db, "t", "1", "1", "1", "1", e) for e in ("9", "10")])
    for text in ("e > 9", "a = 2 or e > 9", "a = 1 and e > 9"):
        assert [p.values[4] for p in hms.get_partitions_by_filter(db, "t", text, -1)] == ["10"]


@given(
    st.lists(
        st.sampled_from(
            ["n", "s", "(", ")", "=", "<", "1", "'a'", '"', "and", "or", "in", "not", "like", ",", "\\"]
        )
    )
)
def test_any_text_is_a_filter_or_a_coded_error(words):
    with suppress(Invalid):
        assert isinstance(filter_syntax.parse(" ".join(words)), filter_syntax.Filter)


def test_graphql_pages_through_partitions(admin, fabric, hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    hms.add_partitions([partition(db, "t", str(n)) for n in range(1, 8)])
    query = """query($f: String!, $n: String!, $after: String) { physicalDataset(fabric: $f, name: $n) {
        partitions(filter: "k > 2", first: 3, after: $after) { totalCount nodes { values location } pageInfo { hasNextPage endCursor } } } }"""
    first = admin(query, f=fabric.name, n=f"{db}.t")["partitions"]
    second = admin(query, f=fabric.name, n=f"{db}.t", after=first["pageInfo"]["endCursor"])["partitions"]
    assert [node["values"][0] for node in first["nodes"] + second["nodes"]] == list("34567")
    assert (second["totalCount"], second["pageInfo"]["hasNextPage"]) == (5, False)
    assert second["nodes"][-1]["location"].endswith("/t/k=7")
