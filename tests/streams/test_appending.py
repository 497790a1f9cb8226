"""Appending through a hub: repeats, rights, the sealed table, and crashes."""

import asyncio
import gzip
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import asyncpg
import fastavro
import httpx
import pytest
from hive_metastore.ttypes import InvalidOperationException, MetaException

from hub.errors import Invalid
from tests.support.access import grant, user_with
from tests.support.hive import Fabric, folder, partition
from tests.support.hubs import wait_for
from tests.support.streams import FIELDS, Stream, lines, page_view, record


@pytest.fixture
def stream(admin, fabric):
    return Stream(admin, fabric.name)


def views(*numbers, **more):
    return [page_view(number, **more) for number in numbers]


def root_of(hms, stream):
    return folder(hms.get_table(*stream.name.split(".")).sd.location)


def visible(root):
    """The ids in the files that Spark would read."""
    found = []
    for path in root.glob("year=*/month=*/day=*/hour=*/*"):
        with path.open("rb") as file:
            found += [int(fact["id"]) for fact in fastavro.reader(file)]
    return sorted(found)


def test_the_command_takes_a_file_or_its_input_and_lists_each_hour(weft, stream, fabric, hms, tmp_path):
    (tmp_path / "facts.gz").write_bytes(gzip.compress(lines(views(1, 2, 1))))
    command = f"stream append {stream.name} --fabric {fabric.name} --json"
    assert weft(f"{command} {tmp_path}/facts.gz") == {"new": 2, "repeats": 1, "batch": 1}
    late = lines(views(2, 3, at="1969-12-31T23:59:59+01:00"))
    assert weft(f"{command} -", late) == {"new": 1, "repeats": 1, "batch": 2}
    assert weft(command, late) == {"new": 0, "repeats": 2, "batch": None}
    with pytest.raises(Invalid, match="Line 2: the field 'ms'"):
        weft(command, lines(views(4) + views(5, ms="slow")))
    hours = ["year=1969/month=12/day=31/hour=22", "year=2031/month=4/day=9/hour=8"]
    assert hms.get_partition_names(*stream.name.split("."), -1) == hours
    assert visible(root_of(hms, stream)) == [1, 2, 3]
    assert stream.append(views(4))["new"] == 1


def test_overlapping_producers_store_each_fact_once_while_a_slow_one_waits(stream, hms):
    go_on = threading.Event()

    def slowly():
        yield lines(views(0))
        go_on.wait(60)
        yield lines(views(9999))

    ranges = [range(start, start + size) for start in (0, 700, 1400) for size in (1500, 30)]
    with ThreadPoolExecutor(7) as pool:
        slow = pool.submit(stream.send, slowly())
        answers = list(pool.map(lambda numbers: stream.append(views(*numbers)), ranges))
        go_on.set()
    assert sum(answer["new"] for answer in answers) == 2900
    numbers = sorted(answer["batch"] for answer in answers if answer["batch"])
    assert numbers == list(range(1, len(numbers) + 1))
    assert slow.result().json() == {"new": 1, "repeats": 1, "batch": len(numbers) + 1}
    assert visible(root_of(hms, stream)) == [*range(2900), 9999]


def test_appending_takes_write_on_the_dataset_on_that_fabric(hub, admin, stream, fabric, other_fabric):
    user, dataset = user_with(hub), f"dataset:{stream.name}"
    for given, status in (
        (("write", other_fabric.name), 404),
        (("read", None), 403),
        (("write", fabric.name), 200),
    ):
        grant(admin, user.id, given[0], dataset, given[1])
        assert stream.send(lines(views(1)), user).status_code == status


def test_no_one_changes_the_table_but_the_hub(stream, hms):
    stream.append(views(1))
    name = stream.name.split(".")
    for change in (
        lambda: hms.drop_table(*name, True),
        lambda: hms.drop_database(name[0], True, True),
        lambda: hms.alter_table(*name, hms.get_table(*name)),
        lambda: hms.add_partition(partition(*name, "1", "1", "1", "1")),
        lambda: hms.drop_partition(*name, ["2031", "4", "9", "8"], True),
    ):
        with pytest.raises((MetaException, InvalidOperationException), match="weft stream append"):
            change()
    assert visible(root_of(hms, stream)) == [1]


def test_a_dropped_stream_keeps_its_facts_and_their_ids(admin, stream, hms):
    stream.append(views(1))
    stream.drop()
    assert stream.send(lines(views(2))).status_code == 404
    Stream(admin, stream.fabric, name=stream.name, project=stream.project)
    assert stream.append(views(1, 2))["new"] == 1
    assert visible(root_of(hms, stream)) == [1, 2]


def test_partition_keys_make_way_for_a_field_of_their_name(admin, fabric, hms):
    stream = Stream(admin, fabric.name, record(*FIELDS, ("Day", "string", "")))
    stream.append(views(1))
    (found,) = hms.get_partitions_by_filter(*stream.name.split("."), "fact_day = 9", -1)
    assert found.sd.location.endswith("/year=2031/month=4/day=9/hour=8")


def test_after_kill_9_a_batch_is_whole_if_it_committed_and_else_gone(new_hub):
    hub = new_hub().start()
    fabric = Fabric(hub)
    stream = Stream(hub.admin, fabric.name)
    root = root_of(fabric.connect(), stream)
    # The first commits, but cannot be moved. The second has written its files, and waits for its number.
    (root / "year=2031").touch()
    first = views(1) + views(2, at="2030-01-01T00:00Z")
    assert stream.send(lines(first)).status_code == 503

    async def kill_during_the_second():
        connection = await asyncpg.connect(hub.database_url)
        async with connection.transaction():
            await connection.execute("SELECT FROM stream_masters FOR UPDATE")
            sending = asyncio.create_task(asyncio.to_thread(stream.send, lines(views(3))))
            await asyncio.to_thread(wait_for, lambda: len(list(root.glob(".uploads/*/*"))) == 3)
            hub.stop(signal.SIGKILL)
        await connection.close()
        with pytest.raises(httpx.TransportError):
            await sending

    asyncio.run(kill_during_the_second())
    assert visible(root) == []
    (root / "year=2031").unlink()
    hub.sql("UPDATE stream_uploads SET noted_at = noted_at - interval '1 minute'")
    hub.start()
    assert visible(root) == [1, 2]
    assert len(fabric.connect().get_partition_names(*stream.name.split("."), -1)) == 2
    wait_for(lambda: not list(root.glob(".uploads/*")))
    assert stream.append(first + views(3)) == {"new": 1, "repeats": 2, "batch": 2}
