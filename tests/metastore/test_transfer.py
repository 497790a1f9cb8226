"""Attach, import and export, against a real Apache Hive Metastore."""

import json
from urllib.parse import urlsplit

import pytest
from hive_metastore import ttypes

from tests.support.access import put, user_with
from tests.support.hive import Fabric, connect, descriptor, folder, new_database, partition, put_file, table
from tests.support.hubs import Refusal, wait_for

STATISTICS = ttypes.ColumnStatisticsObj(
    "id", "int", ttypes.ColumnStatisticsData(longStats=ttypes.LongColumnStatsData(0, 9, 0, 5))
)


@pytest.fixture
def theirs(apache, admin):
    put(admin, "hub", "outbound", {"allowed": [apache]})
    yield connect(urlsplit(apache).port)
    put(admin, "hub", "outbound", {"allowed": []})


@pytest.fixture
def target(hub):
    return Fabric(hub)


def fill(client, tmp_path):
    """A database with one of each thing."""
    db = new_database(client)
    client.create_table(table(db, "parts", keys="k string", parameters={"comment": "Größe"}))
    client.add_partitions([partition(db, "parts", value) for value in ("a/b", "c")])
    client.update_partition_column_statistics(
        ttypes.ColumnStatistics(ttypes.ColumnStatisticsDesc(False, db, "parts", "k=c"), [STATISTICS])
    )
    key = ttypes.SQLPrimaryKey(db, "zone", "id", 1, f"pk_{db}", False, False, True)
    outside = table(
        db, "zone", location=tmp_path / "zone", kind="EXTERNAL_TABLE", parameters={"EXTERNAL": "TRUE"}
    )
    client.create_table_with_constraints(outside, [key], [], None, None, None, None)
    client.update_table_column_statistics(
        ttypes.ColumnStatistics(ttypes.ColumnStatisticsDesc(True, db, "zone"), [STATISTICS])
    )
    foreign = ttypes.SQLForeignKey(
        db, "zone", "id", db, "child", "id", 1, 0, 0, f"fk_{db}", f"pk_{db}", False, False, True
    )
    client.create_table_with_constraints(table(db, "child"), [], [foreign], None, None, None, None)
    client.create_table(
        ttypes.Table(
            "lens",
            db,
            sd=descriptor(),
            tableType="VIRTUAL_VIEW",
            viewOriginalText="SELECT 1",
            viewExpandedText="SELECT 1",
        )
    )
    client.create_function(
        ttypes.Function("f", db, "Class", "u", ttypes.PrincipalType.USER, 1, ttypes.FunctionType.JAVA, [])
    )
    return db


def transfer(fabric, direction, uri, db, *options, status=0):
    done = fabric.hub.cli("fabric", direction, fabric.name, uri, "--database", db, "--json", *options)
    assert done.returncode == status, done.stderr + done.stdout
    return {item["name"].removeprefix(db): item["outcome"] for item in reversed(json.loads(done.stdout))}


def test_an_import_carries_everything_over_touches_no_data_and_catches_up(
    hub, apache, theirs, target, tmp_path
):
    db, left_out = fill(theirs, tmp_path), new_database(theirs)
    file = put_file(theirs.get_partition(db, "parts", ["c"]).sd.location)
    created = dict.fromkeys(["", ".parts", ".zone", ".child", ".lens"], "CREATED")
    position = hub.last_position()
    assert transfer(target, "import", apache, db, "--dry-run") == created
    assert hub.last_position() == position
    assert transfer(target, "import", apache, db, "--verify") == created

    ours = target.connect()
    assert left_out not in ours.get_all_databases()
    assert list(target.warehouse.iterdir()) == []
    assert folder(ours.get_partition(db, "parts", ["c"]).sd.location) == file.parent
    assert ours.get_table(db, "parts").createTime == theirs.get_table(db, "parts").createTime
    assert ours.get_table_column_statistics(db, "zone", "id").statsObj[0].statsData.longStats.highValue == 9
    assert ours.get_partition_column_statistics(db, "parts", "k=c", "id")
    assert [
        key.fk_name for key in ours.get_foreign_keys(ttypes.ForeignKeysRequest(db, "zone")).foreignKeys
    ] == [f"fk_{db}"]
    assert ours.get_functions(db, "*") == ["f"]

    theirs.drop_partition(db, "parts", ["a/b"], False)
    theirs.add_partition(partition(db, "parts", "new"))
    theirs.drop_table(db, "lens", False)
    assert transfer(target, "import", apache, db, "--dry-run", "--verify", status=1)[".parts"] == "UPDATED"
    caught_up = transfer(target, "import", apache, db, "--verify")
    assert caught_up == {
        "": "SAME",
        ".zone": "SAME",
        ".child": "SAME",
        ".parts": "UPDATED",
        ".lens": "REMOVED",
    }
    assert ours.get_partition_names(db, "parts", -1) == ["k=c", "k=new"]
    ours.drop_table(db, "parts", True)
    assert file.exists()


def test_a_catch_up_never_undoes_what_was_done_here_and_acid_is_left_out(apache, theirs, target, tmp_path):
    db = fill(theirs, tmp_path)
    acid = table(db, "acid", parameters={"transactional": "true"})
    acid.sd.inputFormat, acid.sd.outputFormat = (
        f"org.apache.hadoop.hive.ql.io.orc.Orc{way}putFormat" for way in ("In", "Out")
    )
    acid.sd.bucketCols, acid.sd.numBuckets = ["id"], 2
    theirs.create_table(acid)
    assert transfer(target, "import", apache, db)[".acid"] == "SKIPPED"
    ours = target.connect()
    ours.add_partition(partition(db, "parts", "ours"))
    ours.drop_table(db, "lens", False)
    for client, columns in ((ours, "ours int"), (theirs, "theirs int")):
        client.create_table(table(db, "both", columns, location=tmp_path, kind="EXTERNAL_TABLE"))
    outcomes = transfer(target, "import", apache, db, "--verify", status=1)
    assert [outcomes[name] for name in (".parts", ".lens", ".both")] == ["SKIPPED"] * 3
    assert "k=ours" in ours.get_partition_names(db, "parts", -1)
    assert ours.get_all_tables(db) == ["both", "child", "parts", "zone"]


def test_an_export_is_the_way_back(apache, theirs, target, tmp_path):
    ours = target.connect()
    db = fill(ours, tmp_path)
    file = put_file(ours.get_partition(db, "parts", ["c"]).sd.location)
    assert set(transfer(target, "export", apache, db, "--verify").values()) == {"CREATED"}
    assert folder(theirs.get_partition(db, "parts", ["c"]).sd.location) == file.parent
    assert theirs.get_table(db, "zone").tableType == "EXTERNAL_TABLE"

    ours.drop_partition(db, "parts", ["c"], False)
    ours.drop_table(db, "lens", False)
    outcomes = transfer(target, "export", apache, db, "--verify")
    assert (outcomes[".parts"], outcomes[".lens"]) == ("UPDATED", "ONLY_IN_TARGET")
    assert theirs.get_partition_names(db, "parts", -1) == ["k=a%2Fb"]
    assert file.exists()


def test_an_attached_fabric_mirrors_until_it_is_detached(hub, admin, apache, theirs, target, tmp_path):
    def shown():
        return admin(
            f'{{ fabric(name: "{target.name}") {{ metastoreUri attachment {{ lastSyncAt lastError }} }} }}'
        )

    db = fill(theirs, tmp_path)
    assert hub.cli("fabric", "attach", target.name, apache, "--database", db, "--every", 1).returncode == 0
    first_sync = wait_for(lambda: shown()["attachment"]["lastSyncAt"])
    assert (shown()["metastoreUri"], shown()["attachment"]["lastError"]) == (apache, None)
    assert target.find(f"{db}.parts")["columns"] == [
        {"name": "id", "type": "int"},
        {"name": "k", "type": "string"},
    ]
    with pytest.raises(ttypes.MetaException, match="mirrors another metastore"):
        target.connect().drop_table(db, "parts", True)
    hub.cli("fabric", "conf", target.name, tmp_path / "conf")
    assert [file.name for file in (tmp_path / "conf").iterdir()] == ["spark-defaults.conf"]

    theirs.drop_table(db, "lens", False)
    wait_for(lambda: target.find(f"{db}.lens") is None and shown()["attachment"]["lastSyncAt"] > first_sync)
    assert hub.cli("fabric", "detach", target.name).returncode == 0
    assert shown() == {"metastoreUri": target.uri, "attachment": None}
    target.connect().drop_table(db, "parts", False)


def test_only_an_admin_reaches_only_an_allowed_metastore(hub, admin, apache, theirs, target):
    mutation = (
        "mutation($f: String!, $uri: String!) { importMetastore(fabric: $f, remote: {uri: $uri}) { cursor } }"
    )
    with pytest.raises(Refusal, match=r"FORBIDDEN.*admin"):
        user_with(hub, ("admin", target.id))(mutation, f=target.name, uri=apache)
    with pytest.raises(Refusal, match=r"FORBIDDEN.*outbound allow"):
        admin(mutation, f=target.name, uri=target.uri)
    target.connect().create_table(table("default", "own"))
    assert "CONFLICT" in hub.cli("fabric", "attach", target.name, apache).stderr


def test_an_export_never_undoes_newer_work_there_and_drops_no_table(apache, theirs, target, tmp_path):
    db = fill(theirs, tmp_path)
    theirs.create_table(table(db, "long", keys="a string,b string"))
    theirs.add_partition(partition(db, "long", "重" * 200, "重" * 200, location=tmp_path))
    assert (
        transfer(target, "import", apache, db, "--dry-run")[".long"]
        == transfer(target, "import", apache, db)[".long"]
        == "SKIPPED"
    )
    ours = target.connect()
    assert "long" not in ours.get_all_tables(db)
    theirs.add_partition(partition(db, "parts", "newer"))
    ours.drop_table(db, "child", False)
    ours.create_table(table(db, "child", keys="k int", location=tmp_path, kind="EXTERNAL_TABLE"))
    outcomes = transfer(target, "export", apache, db)
    assert (outcomes[".parts"], outcomes[".child"]) == ("SKIPPED", "SKIPPED")
    assert len(theirs.get_partition_names(db, "parts", -1)) == 3
    assert theirs.get_table(db, "child").partitionKeys == []
    assert (
        "NOT_FOUND"
        in target.hub.cli("fabric", "import", target.name, apache, "--database", "typo", "--verify").stderr
    )
