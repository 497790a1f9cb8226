import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hive_metastore.ttypes import (
    AlreadyExistsException,
    Database,
    EnvironmentContext,
    InvalidObjectException,
    InvalidOperationException,
    MetaException,
    NoSuchObjectException,
)

from tests.support.hive import folder, new_database, rename, table


def test_a_table_is_in_graphql_when_the_call_returns(fabric, hms, db):
    hms.create_table(table(db.upper(), "Crates", "id int,label string", keys="day date"))
    found = fabric.find(f"{db}.CRATES")
    assert [tuple(column.values()) for column in found["columns"]] == [
        ("id", "int"),
        ("label", "string"),
        ("day", "date"),
    ]
    assert found["hiveMetastore"]["tableType"] == "MANAGED_TABLE"
    assert folder(found["hiveMetastore"]["location"]) == fabric.warehouse / f"{db}.db/crates"
    assert found["dataset"]["name"] == f"{db}.crates"
    hms.drop_table(db, "crates", True)
    assert fabric.find(f"{db}.crates") is None


def test_fabrics_are_isolated_and_share_only_the_logical_dataset(fabric, other_fabric, hms, db):
    other = other_fabric.connect()
    hms.create_table(table(db, "t"))
    assert db not in other.get_all_databases()
    with pytest.raises(NoSuchObjectException):
        other.get_table(db, "t")
    other.create_database(Database(db))
    other.create_table(table(db, "t", "other string"))
    here, there = fabric.find(f"{db}.t"), other_fabric.find(f"{db}.t")
    assert here["dataset"] == there["dataset"]
    assert here["columns"] != there["columns"]
    other.drop_database(db, True, True)
    assert hms.get_all_tables(db) == ["t"]


def test_names_ignore_case_and_a_catalog_prefix(hms, db):
    hms.create_table(table(db, "Crates"))
    assert hms.get_table(f"@hive#{db.upper()}", "CRATES").tableName == "crates"
    with pytest.raises(AlreadyExistsException):
        hms.create_table(table(db, "cRATES"))
    with pytest.raises(NoSuchObjectException):
        hms.get_database(f"@other#{db}")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*", "ab abc b"),
        (".*", "ab abc b"),
        ("A*", "ab abc"),
        ("a.|b", "ab b"),
        ("a_", ""),
        ("[a]b", ""),
        ("(", ""),
    ],
)
def test_name_patterns(hms, db, pattern, expected):
    for name in ("b", "abc", "ab"):
        hms.create_table(table(db, name))
    assert hms.get_tables(db, pattern) == expected.split()


@pytest.mark.parametrize("name", ["", "a.b", "../up", "a b", "nul\0", "x" * 300])
def test_malformed_names_are_refused(hub, hms, db, name):
    position = hub.last_position()
    with pytest.raises(InvalidObjectException, match="not a valid"):
        hms.create_table(table(db, name))
    with pytest.raises(InvalidObjectException, match="not a valid"):
        hms.create_database(Database(name))
    assert hub.last_position() == position


def test_long_and_non_ascii_text_round_trips(fabric, admin, hms, db):
    comment, name = "Größe 重量 📦\n\0" * 100, "t" * 200
    wide = "struct<" + ",".join(f"f{n}:int" for n in range(600)) + ">"
    sent = table(db, name, parameters={"comment": comment, "long": "x" * 100_000})
    sent.sd.cols[0].type = wide
    hms.create_table(sent)
    assert hms.get_table(db, name).parameters["comment"] == comment
    query = "query($f: String!, $n: String!) { physicalDataset(fabric: $f, name: $n) { hiveMetastore { comment columns { type } } } }"
    shown = admin(query, f=fabric.name, n=f"{db}.{name}")["hiveMetastore"]
    assert shown == {"comment": comment, "columns": [{"type": wide}]}


def test_credentials_in_properties_reach_the_client_but_no_fact(hub, hms, db):
    secrets = {"fs.s3a.secret.key": "hunter2", "url": "jdbc:postgresql://db/x?password=hunter2"}
    secrets |= {
        "pass": "hunter2",
        "h": "Bearer hunter2",
        "o": "jdbc:oracle:thin:a/hunter2@h",
        "u": "x://u:hunter2:x@h",
    }
    hms.create_table(table(db, "t", parameters=secrets))
    assert secrets.items() <= hms.get_table(db, "t").parameters.items()
    assert not hub.sql("SELECT 1 FROM facts WHERE data::text LIKE '%hunter2%'")


def test_sparks_schema_is_read_from_its_parts(fabric, hms, db):
    schema = json.dumps({"fields": [{"name": "UnitCost", "type": "long", "metadata": {}}]})
    parts = {"spark.sql.sources.schema.part.0": schema[:20], "spark.sql.sources.schema.part.1": schema[20:]}
    hms.create_table(
        table(db, "t", "col array<string>", parameters=parts | {"spark.sql.sources.provider": "csv"})
    )
    assert fabric.find(f"{db}.t")["columns"] == [{"name": "UnitCost", "type": "bigint"}]


def describe(fabric, name, text):
    dataset = fabric.find(name)["dataset"]
    fabric.hub.admin.do("Describe", entity=dataset["id"], text=text)
    return dataset["id"]


def test_a_description_outlives_a_drop_and_create_and_a_rename(fabric, hms, db):
    hms.create_table(table(db, "t"))
    dataset_id = describe(fabric, f"{db}.t", "Kept")
    hms.drop_table(db, "t", True)
    hms.create_table(table(db, "t"))
    elsewhere = new_database(hms)
    rename(hms, db, "t", "u", elsewhere)
    assert fabric.find(f"{db}.t") is None
    expected = {"id": dataset_id, "name": f"{elsewhere}.u", "info": {"description": "Kept"}}
    assert fabric.find(f"{elsewhere}.u")["dataset"] == expected


def test_a_rename_on_one_fabric_leaves_the_other_alone(fabric, other_fabric, hms, db):
    other = other_fabric.connect()
    other.create_database(Database(db))
    for client in (hms, other):
        client.create_table(table(db, "t"))
    dataset_id = describe(fabric, f"{db}.t", "Kept")
    rename(hms, db, "t", "u")
    assert fabric.find(f"{db}.u")["dataset"]["info"] == {"description": "Kept"}
    assert other_fabric.find(f"{db}.t")["dataset"] == {
        "id": dataset_id,
        "name": f"{db}.t",
        "info": {"description": "Kept"},
    }
    rename(other, db, "t", "u")
    assert other_fabric.find(f"{db}.u")["dataset"] == fabric.find(f"{db}.u")["dataset"]


def test_a_table_swapped_in_under_an_old_name_joins_that_dataset(fabric, hms, db):
    for name in ("t", "fresh"):
        hms.create_table(table(db, name))
    dataset_id = describe(fabric, f"{db}.t", "Kept")
    hms.drop_table(db, "t", True)
    rename(hms, db, "fresh", "t")
    assert fabric.find(f"{db}.t")["dataset"]["id"] == dataset_id


def test_refused_alterations_change_nothing(hms, db):
    for name in ("t", "taken"):
        hms.create_table(table(db, name, keys="k int"))
    before = hms.get_table(db, "t")
    for changed in (
        table(db, "taken", keys="k int"),
        table(db, "t", keys="k string"),
        table("nowhere", "t", keys="k int"),
    ):
        with pytest.raises(InvalidOperationException):
            hms.alter_table(db, "t", changed)
    assert hms.get_table(db, "t") == before


def test_an_expected_parameter_makes_an_alter_a_compare_and_swap(hms, db):
    def swap(old, new):
        expectation = {"expected_parameter_key": "metadata_location", "expected_parameter_value": old}
        changed = table(db, "t", parameters={"metadata_location": new})
        hms.alter_table_with_environment_context(db, "t", changed, EnvironmentContext(expectation))

    hms.create_table(table(db, "t", parameters={"metadata_location": "m1"}))
    swap("m1", "m2")
    swap("m1", "m2")
    with pytest.raises(MetaException, match=r"The table has been modified. The parameter value for key"):
        swap("m1", "m9")
    assert hms.get_table(db, "t").parameters["metadata_location"] == "m2"


def test_a_database_with_tables_is_dropped_only_by_cascade(fabric, hms, db):
    hms.create_table(table(db, "t"))
    with pytest.raises(InvalidOperationException, match="not empty"):
        hms.drop_database(db, True, False)
    hms.drop_database(db, True, True)
    assert fabric.find(f"{db}.t") is None
    assert not (fabric.warehouse / f"{db}.db").exists()
    with pytest.raises(InvalidOperationException, match="cannot be dropped"):
        hms.drop_database("default", True, True)


def test_many_clients_are_served_at_once_and_one_wins_each_name(fabric, hms, db):
    def work(number):
        client = fabric.connect()
        client.create_table(table(db, f"own_{number}"))
        try:
            client.create_table(table(db, "contested"))
        except AlreadyExistsException:
            return 0
        return 1

    with ThreadPoolExecutor(40) as pool:
        assert sum(pool.map(work, range(40))) == 1
    assert len(hms.get_all_tables(db)) == 41
