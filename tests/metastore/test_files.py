import signal
import uuid

import pytest
from hive_metastore.ttypes import Database, InvalidObjectException, InvalidOperationException, MetaException

from tests.support.hive import Fabric, folder, new_database, partition, put_file, rename, table
from tests.support.hubs import unique, wait_for


def create_with_file(client, made):
    client.create_table(made)
    return put_file(client.get_table(made.dbName, made.tableName).sd.location)


def trashed(hub, origin):
    return [folder(row[0]) for row in hub.sql("SELECT folder FROM trash WHERE origin = $1", f"file:{origin}")]


def test_a_dropped_managed_tables_files_wait_in_the_trash_for_seven_days(new_hub):
    hub = new_hub().start()
    client = Fabric(hub).connect()
    kept = {}
    for name, age in (("old", "7 days 1 minute"), ("recent", "6 days 23 hours")):
        file = create_with_file(client, table("default", name))
        client.drop_table("default", name, True)
        assert not file.parent.exists()
        (kept[name],) = trashed(hub, file.parent)
        hub.sql(f"UPDATE trash SET since = now() - interval '{age}' WHERE origin LIKE '%/{name}'")
    hub.stop()
    hub.start()
    wait_for(lambda: not kept["old"].exists())
    assert (kept["recent"] / "part-0").read_text() == "rows"


@pytest.mark.parametrize("marked", [{"kind": "EXTERNAL_TABLE"}, {"parameters": {"EXTERNAL": "true"}}])
def test_an_external_tables_files_survive_every_drop(hms, db, marked):
    hms.create_table(table(db, "t", keys="k int", **marked))
    files = [put_file(hms.add_partition(partition(db, "t", k)).sd.location) for k in "12"]
    hms.drop_partition(db, "t", ["1"], True)
    hms.drop_database(db, True, True)
    assert all(file.exists() for file in files)


def test_a_managed_table_outside_the_roots_is_refused_naming_the_remedy(hub, admin, tmp_path):
    fabric = Fabric(hub)
    client = fabric.connect()
    (fabric.warehouse / "link").symlink_to(tmp_path)
    inside = fabric.warehouse
    for place in (
        tmp_path / "t",
        inside,
        f"{inside}/../escape",
        inside / "link/t",
        inside / ".trash/t",
        "s3a://b/t",
    ):
        with pytest.raises(InvalidObjectException, match=r"external table.*setStorage"):
            client.create_table(table("default", "t", location=place))
    assert list(tmp_path.iterdir()) == []

    roots = {"warehouse": str(inside), "extraRoots": [str(tmp_path), str(hub.home)]}
    admin(
        "mutation($id: ID!, $i: StorageInput!) { setStorage(entity: $id, input: $i) { warehouse } }",
        id=fabric.id,
        i=roots,
    )
    client.create_table(table("default", "t", location=tmp_path / "t"))
    assert (tmp_path / "t").is_dir()
    with pytest.raises(InvalidObjectException):
        client.create_table(table("default", "u", location=hub.home / "repositories"))


def test_the_hub_makes_no_folder_outside_the_roots(hms, tmp_path):
    database = new_database(hms, str(tmp_path / "database"))
    hms.create_table(table(database, "t", keys="k int", kind="EXTERNAL_TABLE"))
    hms.add_partition(partition(database, "t", "1"))
    assert list(tmp_path.iterdir()) == []


def test_a_database_at_sparks_default_place_goes_into_the_warehouse(fabric, hms):
    name = unique("db")
    hms.create_database(Database(name, locationUri=f"file:/some/driver/spark-warehouse/{name}.db"))
    assert folder(hms.get_database(name).locationUri) == fabric.warehouse / f"{name}.db"


@pytest.mark.parametrize("pointer", ["same", "inside", "above", "link", "partition"])
def test_files_that_another_table_points_into_are_neither_moved_nor_deleted(
    other_fabric, hms, db, pointer, tmp_path
):
    file = create_with_file(hms, table(db, "t"))
    (tmp_path / "link").symlink_to(file.parent)
    places = {
        "same": file.parent,
        "inside": file.parent / "x",
        "above": file.parents[1],
        "link": tmp_path / "link",
    }
    other = other_fabric.connect()
    elsewhere = new_database(other)
    keys = "k int" if pointer == "partition" else ""
    other.create_table(table(elsewhere, "e", keys=keys, location=places.get(pointer), kind="EXTERNAL_TABLE"))
    if keys:
        other.add_partition(partition(elsewhere, "e", "1", location=file.parent))

    assert folder(rename(hms, db, "t", "u").sd.location) == file.parent
    hms.create_table(table(db, "t"))
    assert folder(hms.get_table(db, "t").sd.location) != file.parent
    hms.drop_table(db, "u", True)
    assert file.exists()


def test_a_partition_that_shares_its_folder_leaves_the_files(hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    file = put_file(hms.add_partition(partition(db, "t", "1")).sd.location)
    for value, place in (("2", file.parent), ("3", file.parents[1])):
        hms.add_partition(partition(db, "t", value, location=place))
        hms.drop_partition(db, "t", [value], True)
        assert file.exists()
    hms.drop_partition(db, "t", ["1"], True)
    assert not file.exists()


def test_a_renamed_managed_table_takes_its_files_and_partitions_along(fabric, hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    old, new = fabric.warehouse / f"{db}.db/t", fabric.warehouse / f"{db}.db/u"
    put_file(hms.add_partition(partition(db, "t", "1")).sd.location)
    put_file(hms.add_partition(partition(db, "t", "2", location=old / "odd")).sd.location)
    rename(hms, db, "t", "u")
    places = [(p.tableName, folder(p.sd.location)) for p in hms.get_partitions(db, "u", -1)]
    assert places == [("u", new / "k=1"), ("u", new / "odd")]
    assert all((place / "part-0").exists() for _, place in places)
    assert not old.exists()


def test_a_rename_onto_a_folder_with_files_is_refused(fabric, hms, db):
    file, stray = create_with_file(hms, table(db, "t")), put_file(fabric.warehouse / f"{db}.db/u")
    with pytest.raises(InvalidOperationException, match="already holds files"):
        rename(hms, db, "t", "u")
    assert file.exists() and stray.exists()
    assert fabric.find(f"{db}.t")["dataset"]["name"] == f"{db}.t"


def test_pointing_a_table_elsewhere_leaves_its_partitions_where_they_are(fabric, hms, db):
    hms.create_table(table(db, "t", keys="k int"))
    before = hms.add_partition(partition(db, "t", "1")).sd.location
    hms.alter_table(db, "t", table(db, "t", keys="k int", location=fabric.warehouse / unique("new")))
    assert hms.get_partition(db, "t", ["1"]).sd.location == before


def test_a_drop_that_fails_at_its_commit_moves_the_files_back(new_hub):
    hub = new_hub().start()
    client = Fabric(hub).connect()
    file = create_with_file(client, table("default", "t"))
    hub.sql("ALTER TABLE facts ADD CHECK (action <> 'deleted')")
    with pytest.raises(MetaException, match="INTERNAL: The hub failed"):
        client.drop_table("default", "t", True)
    assert file.exists()
    assert client.get_all_tables("default") == ["t"]


def test_a_move_that_a_kill_interrupted_is_undone_at_the_next_start(new_hub):
    hub = new_hub().start()
    fabric = Fabric(hub)
    file = create_with_file(fabric.connect(), table("default", "t"))
    hub.stop(signal.SIGKILL)
    moved = file.parent.rename(fabric.warehouse / "u")
    hub.sql(
        "INSERT INTO file_moves VALUES ($1, $2, $3)", uuid.uuid4(), f"file:{file.parent}", f"file:{moved}"
    )
    hub.start()
    assert file.exists()
    assert not moved.exists()


def test_a_folder_inside_another_partitioned_table_is_never_taken(fabric, hms, db):
    hms.create_table(table(db, "logs", keys="d int", kind="EXTERNAL_TABLE"))
    unregistered = put_file(fabric.warehouse / f"{db}.db/logs/d=1")
    hms.create_table(table(db, "t", keys="k int"))
    hms.add_partition(partition(db, "t", "1", location=unregistered.parent))
    hms.rename_partition(db, "t", ["1"], partition(db, "t", "2"))
    hms.drop_table(db, "t", True)
    assert unregistered.exists()


def test_a_path_option_that_is_no_place_and_a_password_in_a_location(fabric, hms, db):
    made = table(
        db,
        "t",
        location="s3a://key:hunter2@bucket/t",
        kind="EXTERNAL_TABLE",
        parameters={"spark.sql.sources.provider": "es"},
    )
    made.sd.serdeInfo.parameters = {"path": "index/doc"}
    hms.create_table(made)
    assert fabric.find(f"{db}.t")["hiveMetastore"]["location"] == "s3a://key:***@bucket/t"
