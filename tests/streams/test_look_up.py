from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hub.errors import Invalid, NotFound
from tests.support.access import grant
from tests.support.segments import add_segment
from tests.support.streams import Stream

LOOK_UP = """query($name: String!, $fabric: String!, $key: JSON) {
    lookUpView(name: $name, fabric: $fabric, key: $key) {
        columns { name type } rows freshness { completeUntil waitingFacts batchAt error } } }"""
HOURS = [datetime(2031, 4, 9, hour, tzinfo=UTC) for hour in (8, 9)]


def new_view(hub, fabric):
    stream = Stream(hub.admin, fabric.name)
    sql = "SELECT url, date_trunc('hour', at) AS hour, count(*) FROM {stream} GROUP BY ALL"
    return stream, stream.view("hourly", sql)


def write_counts(folder, urls):
    folder.mkdir()
    rows = [{"k0": url, "k1": hour, "a0": 1} for url in urls for hour in HOURS]
    pq.write_table(pa.Table.from_pylist(rows), folder / "part.parquet")
    return folder


def test_a_look_up_says_how_fresh_it_is(hub, admin, fabric, tmp_path):
    stream, view = new_view(hub, fabric)
    moments = [datetime.now(UTC)]
    for batch in range(2):
        facts = [{"id": f"{batch} {hour}", "at": hour.isoformat()} for hour in HOURS]
        stream.append([fact | {"url": "/a", "visitor": "v", "ms": 1} for fact in facts])
        moments.append(datetime.now(UTC))
    for held in range(3):
        if held:
            add_segment(hub, view, held, write_counts(tmp_path / str(held), ["/a"]))
        found = admin(LOOK_UP, name=view.upper(), fabric=fabric.name, key={"hour": "2031-04-09T10:00+02:00"})
        freshness = found["freshness"]
        assert found["rows"] == ([["/a", "2031-04-09T08:00:00.000000Z", held]] if held else [])
        assert (freshness["waitingFacts"], bool(freshness["batchAt"])) == (4 - 2 * held, held > 0)
        complete_until = datetime.fromisoformat(freshness["completeUntil"])
        assert moments[held] < complete_until < [*moments, datetime.now(UTC)][held + 1]
    assert found["columns"][2] == {"name": "count(1)", "type": "bigint"}


def test_a_look_up_needs_read_on_the_view_on_that_fabric(hub, admin, fabric, other_fabric):
    (stream, view), user = new_view(hub, fabric), hub.new_user()
    grant(admin, user.id, "read", f"dataset:{stream.name}")
    grant(admin, user.id, "read", f"dataset:{view}", other_fabric.name)
    assert user(LOOK_UP, name=view, fabric=fabric.name, key={"wrong": 1}) is None
    grant(admin, user.id, "read", f"dataset:{view}", fabric.name)
    assert user(LOOK_UP, name=view, fabric=fabric.name)["rows"] == []
    for name, place in (
        (stream.name, fabric.name),
        (view, other_fabric.name),
        (view, "\0"),
        ("\0", fabric.name),
    ):
        assert admin(LOOK_UP, name=name, fabric=place) is None


def test_the_command_gets_rows_by_key_and_range(hub, fabric, weft, tmp_path):
    _, view = new_view(hub, fabric)
    add_segment(hub, view, 1, write_counts(tmp_path / "batch", [None, *(f"/?n={n}" for n in range(600))]))
    get = f"stream get {view} --fabric {fabric.name}"
    assert weft(f"{get} --key url=/?n=7 --since 2031-04-09T08:01Z --json") == [
        {"url": "/?n=7", "hour": "2031-04-09T09:00:00.000000Z", "count(1)": 1}
    ]
    assert weft(f"{get} --null url --until 2031-04-09T09:00Z").splitlines()[1:] == [
        "NULL  2031-04-09T08:00:00.000000Z  1"
    ]
    assert len({tuple(row.values()) for row in weft(f"{get} --limit 1100 --json")}) == 1100
    with pytest.raises(Invalid, match="no key 'page'"):
        weft(f"{get} --key page=1")
    with pytest.raises(NotFound, match="that you may read"):
        weft(f"stream get no.view --fabric {fabric.name}")
