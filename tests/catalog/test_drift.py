import json

import pytest
from hive_metastore.ttypes import Database
from hypothesis import given
from hypothesis import strategies as st

from hub.aspects.builtin.hive_metastore import Column, HiveMetastore
from hub.errors import Forbidden, NotFound
from hub.metastore.differences import between
from tests.support.access import create, user_with
from tests.support.hive import put_file, table
from tests.support.hubs import Refusal

QUERY = """query($left: String!, $right: String!, $schema: String, $dataset: String, $first: Int! = 100,
    $after: String) { fabricDiff(left: $left, right: $right) {
    datasets(schema: $schema, dataset: $dataset, first: $first, after: $after) {
        nodes { dataset { name } differences { kind column left right } } pageInfo { hasNextPage endCursor } } } }"""


@pytest.fixture
def other(other_fabric, db):
    client = other_fabric.connect()
    client.create_database(Database(db))
    return client


@pytest.fixture
def page(admin, fabric, other_fabric, db):
    names = {"left": fabric.name, "right": other_fabric.name, "schema": db}
    return lambda api=admin, **more: api(QUERY, **names | more)["datasets"]


def drift(page):
    return {
        one["dataset"]["name"].partition(".")[2]: [tuple(d.values()) for d in one["differences"]]
        for one in page["nodes"]
    }


def view(db, name, text):
    made = table(db, name, kind="VIRTUAL_VIEW")
    made.viewOriginalText = text
    return made


def spark_schema(**types):
    fields = [{"name": name, "type": kind, "metadata": {}} for name, kind in types.items()]
    return json.dumps({"type": "struct", "fields": fields})


def source(db, name, provider, **types):
    parameters = {"spark.sql.sources.provider": provider, "spark.sql.sources.schema": spark_schema(**types)}
    return table(db, name, parameters=parameters)


def test_each_kind_of_drift_is_found_and_nothing_else(hms, other, db, page):
    for left, right in [
        (table(db, "same"), table(db, "same", parameters={"comment": "Other"})),
        (source(db, "cased", "parquet", Id="long"), source(db, "cased", "PARQUET", ID="long")),
        (view(db, "laid_out", "SELECT 'a' id"), view(db, "laid_out", "select\n  'a' `ID` -- why")),
        (table(db, "left"), table(db, "right")),
        (table(db, "sort"), view(db, "sort", "SELECT 1 id")),
        (view(db, "text", "SELECT 'a'"), view(db, "text", "SELECT 'A'")),
        (source(db, "format", "orc", id="long"), source(db, "format", "csv", id="long")),
        (table(db, "keys", "a int", keys="k int"), table(db, "keys", "a int,k int")),
        (table(db, "swapped", keys="j int,k int"), table(db, "swapped", keys="k int,j int")),
        (table(db, "columns", "a int,b int,c int"), table(db, "columns", "new date,b bigint,a int")),
    ]:
        hms.create_table(left)
        other.create_table(right)
    assert drift(page()) == {
        "columns": [
            ("COLUMN_MISSING", "new", None, "date"),
            ("COLUMN_TYPE", "b", "int", "bigint"),
            ("COLUMN_MISSING", "c", "int", None),
            ("COLUMN_ORDER", None, "a, b", "b, a"),
        ],
        "format": [("FORMAT", None, "orc", "csv")],
        "keys": [("PARTITION_KEYS", None, "k", None)],
        "left": [("TABLE_MISSING", None, "table", None)],
        "right": [("TABLE_MISSING", None, None, "table")],
        "sort": [("TABLE_OR_VIEW", None, "table", "view")],
        "swapped": [("PARTITION_KEYS", None, "j, k", "k, j")],
        "text": [("VIEW_TEXT", None, "SELECT 'a'", "SELECT 'A'")],
    }
    assert drift(page(schema=None, dataset=f"{db}.FORMAT")) == {"format": [("FORMAT", None, "orc", "csv")]}
    assert drift(page(schema=None, dataset=f"{db}.same")) == {}
    with pytest.raises(Refusal, match="NOT_FOUND"):
        page(dataset=f"{db}.absent")
    seen, after = [], None
    while not seen or after:
        part = page(first=2, after=after)
        seen += part["nodes"]
        after = part["pageInfo"]["hasNextPage"] and part["pageInfo"]["endCursor"]
    assert seen == page()["nodes"]


def test_a_bound_table_is_compared_as_its_dataset(admin, hms, other, other_fabric, db, page):
    hms.create_table(table(db, "orders"))
    other.create_table(table(db, "orders_v2", "id bigint"))
    admin(
        f'mutation {{ bindDataset(dataset: "{db}.orders", fabric: "{other_fabric.name}", table: "{db}.orders_v2") {{ id }} }}'
    )
    assert drift(page()) == {"orders": [("COLUMN_TYPE", "id", "int", "bigint")]}


def test_delta_tables_are_compared_by_their_logs(hms, other, db, page):
    for client, kind in ((hms, "long"), (other, "string")):
        client.create_table(source(db, "t", "delta"))
        log = put_file(client.get_table(db, "t").sd.location, f"_delta_log/{0:020}.json")
        log.write_text(
            json.dumps({"metaData": {"schemaString": spark_schema(id=kind), "partitionColumns": []}})
        )
    assert drift(page()) == {"t": [("COLUMN_TYPE", "id", "bigint", "string")]}


def test_a_dataset_that_may_be_read_on_one_fabric_only_is_left_out(
    hub, fabric, other_fabric, hms, other, db, page
):
    for name in ("both", "left", "open"):
        hms.create_table(table(db, name))
    for name in ("both", "right"):
        other.create_table(table(db, name, "id date"))
    user = user_with(
        hub, ("read", f"schema:{db}", fabric.name), ("read", f"dataset:{db}.open", other_fabric.name)
    )
    for schema in (db, None):
        assert page(user, schema=schema, first=1) == {
            "nodes": [
                {
                    "dataset": {"name": f"{db}.open"},
                    "differences": [
                        {"kind": "TABLE_MISSING", "column": None, "left": "table", "right": None}
                    ],
                }
            ],
            "pageInfo": {"hasNextPage": False, "endCursor": None},
        }


def test_drift_beyond_the_first_batch_is_found(hub, admin, hms, db, page):
    hub.sql(
        """INSERT INTO entities (id, kind, name, parent_id, path)
        SELECT made, 'dataset', name || '.a' || n, id, path || made
        FROM (SELECT gen_random_uuid() AS made, * FROM entities, generate_series(1, 1000) n
              WHERE kind = 'schema' AND name = $1) made""",
        db,
    )
    hms.create_table(table(db, "z"))
    assert list(drift(page())) == ["z"]


def test_projects_differ_by_their_pins_or_the_tip(hub, admin, weft, fabric, other_fabric, project):
    reader = user_with(hub, ("read", project.id))
    query = f"""{{ fabricDiff(left: "{fabric.name}", right: "{other_fabric.name}") {{ projects {{
        nodes {{ left {{ commit isPinned }} right {{ commit isPinned }} }} }} }} }}"""
    old = project.save({"README.md": "one"})
    admin(f'mutation {{ deploy(project: "{project.name}", fabric: "{other_fabric.name}") {{ commit }} }}')
    assert reader(query)["projects"]["nodes"] == []
    new = project.save({"README.md": "two"})
    assert reader(query)["projects"]["nodes"] == [
        {"left": {"commit": new, "isPinned": False}, "right": {"commit": old, "isPinned": True}}
    ]
    printed = weft(f"fabric diff {fabric.name} {other_fabric.name}", WEFT_TOKEN=reader.token).splitlines()
    assert (
        printed[1].split()
        == f"project:{project.name} commit {new[:12]} (default branch) {old[:12]} (pinned)".split()
    )
    assert user_with(hub, ("read", create(admin, "Project")))(query)["projects"]["nodes"] == []


def test_bad_arguments_are_refused(fabric, page):
    for wrong, named in [
        ({"right": fabric.name}, "two different"),
        ({"right": "nowhere"}, "no fabric"),
        ({"schema": "none"}, "no schema"),
        ({"after": "a b"}, "endCursor"),
        ({"first": 1001}, "1000"),
    ]:
        with pytest.raises(Refusal, match=named):
            page(**wrong)


def described(columns, spell=str):
    rest = dict.fromkeys(["location", "format", "comment", "owner", "view_text"])
    typed = [Column(name=spell(name), type=spell(kind)) for name, kind in columns]
    return HiveMetastore(table_type="MANAGED_TABLE", columns=typed, parameters={}, **rest)


COLUMNS = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from(["int", "struct<x:int>"])), unique_by=lambda c: c[0]
)


@given(COLUMNS, COLUMNS)
def test_tables_drift_exactly_when_their_columns_differ_and_both_ways_alike(one, other):
    assert bool(between(described(one), described(other, str.upper))) == (one != other)
    there, back = between(described(one), described(other)), between(described(other), described(one))
    assert {(d.kind, d.column, d.left, d.right) for d in there} == {
        (d.kind, d.column, d.right, d.left) for d in back
    }


@pytest.mark.parametrize(
    ("one", "other", "is_drift"),
    [
        ("integer", "INT", False),
        ("decimal", "decimal(10,0)", False),
        ("numeric(5)", "decimal(5, 0)", False),
        ("map<long,struct<decimal:dec>>", "map<bigint,struct<decimal:decimal(10,0)>>", False),
        ("decimal", "decimal(10,2)", True),
        ("struct<long:int>", "struct<bigint:int>", True),
    ],
)
def test_a_type_may_be_spelt_in_several_ways(one, other, is_drift):
    assert bool(between(described([("a", one)]), described([("a", other)]))) == is_drift


def test_of_long_views_the_part_that_differs_is_shown(weft, fabric, other_fabric, hms, other, db):
    columns = [f"{n} AS c{n}" for n in range(100)]
    for client, gap, word in ((hms, ", ", "paid"), (other, ",\n  ", "open")):
        client.create_table(view(db, "v", f"SELECT {gap.join([*columns, repr(word), *columns])}"))
    printed = weft(f"fabric diff {fabric.name} {other_fabric.name} --schema {db}")
    assert "c99, 'paid', 0" in printed and "c99, 'open', 0" in printed


def test_to_compare_nothing_is_a_failure(hub, weft, fabric, other_fabric, other, db):
    def diff(user, right=other_fabric.name, options=""):
        return weft(f"fabric diff {fabric.name} {right} --exit-code {options}", WEFT_TOKEN=user.token)

    on_one = ("read", f"schema:{db}", fabric.name)
    for user in (hub.new_user(), user_with(hub, on_one)):
        for name in (other_fabric.name, "nowhere"):
            with pytest.raises(NotFound, match="that you may read on, so nothing was compared"):
                diff(user, name)
    elsewhere = ("read", create(hub.admin, "Schema"), other_fabric.name)
    a_project = ("read", create(hub.admin, "Project"))
    for user in (user_with(hub, on_one, elsewhere), user_with(hub, on_one, a_project)):
        for options in ("", f"--schema {db}"):
            with pytest.raises(Forbidden, match="Nothing was compared"):
                diff(user, options=options)
    assert diff(user_with(hub, ("read", f"schema:{db}"))) == ""
