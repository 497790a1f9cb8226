"""Streams and views as files in Git, and as datasets."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from hub.cli.main import app
from tests.support.access import grant, lifecycle, user_with
from tests.support.hive import Fabric, table
from tests.support.hubs import CHECKOUT, Refusal, unique
from tests.support.repos import commit, git, write_files
from tests.support.streams import FIELDS, PAGE_VIEWS, Stream, record

BY_URL = "SELECT url, count(*) AS views, sum(ms) AS total FROM {stream} GROUP BY url"
FACT = {"id": "a", "at": "2026-03-01T10:00:00Z", "url": "/", "visitor": "v", "ms": 1}
WITH_INT, WITH_TEXT = record(*FIELDS, ("x", "int", 0)), record(*FIELDS, ("x", "string", ""))


@pytest.fixture(scope="module")
def place(hub):
    """No agent serves it, so no speed layer starts."""
    return Fabric(hub)


@pytest.fixture
def stream(admin, place, project):
    return Stream(admin, place.name, project=project.name)


def columns(fabric, stream):
    query = "query($id: ID!) { entity(id: $id) { ... on PhysicalDataset { columns { name } } } }"
    found = stream.api(query, id=f"physical_dataset:{fabric.name}/{stream.name}")
    return [column["name"] for column in found["columns"]][len(FIELDS) : -4]


def schema_file(stream, schema):
    return {f"streams/{stream.name}/schema.avsc": json.dumps(schema)}


def drop(api, name, fabric):
    mutation = "mutation($n: String!, $f: String!) { dropStream(name: $n, fabric: $f) { commit } }"
    return api(mutation, n=name, f=fabric.name)["commit"]


def deploy(api, project, fabric, ref=None):
    mutation = "mutation($p: String!, $f: String!, $r: String) { deploy(project: $p, fabric: $f, ref: $r) { commit } }"
    return api(mutation, p=project.name, f=fabric.name, r=ref)["commit"]


def again(stream, schema, fabric=None, api=None, **more):
    given = {"name": stream.name, "project": stream.project} | more
    return Stream(api or stream.api, fabric or stream.fabric, schema, **given)


def test_the_examples_commands_define_a_stream_and_its_views(hub, weft, place, monkeypatch):
    monkeypatch.chdir(folder := CHECKOUT / "examples/page_views")
    lines, said = re.findall(r"^    (.*)", (folder / "README.md").read_text(), re.MULTILINE), []
    for line in lines[:-2]:  # The last two need Spark.
        program, _, command = line.replace("--fabric test", f"--fabric {place.name}").partition("weft ")
        facts = program and subprocess.check_output([sys.executable, *shlex.split(program)[1:-1]])
        said.append(weft(f"{command} --json", facts or None))
    _, appended, hourly, _, shown, lineage = said
    assert (appended["new"], appended["repeats"]) == (1000, 100)
    assert [column["name"] for column in hourly["columns"]] == ["url", "hour", "views", "mean_load_ms"]
    assert (shown["project"], shown["views"]) == ("streams", ["web.hourly", "web.visitors"])
    assert "web.page_views" in json.dumps(lineage)
    assert "-- web.hourly\nSELECT url" in weft("stream show web.page_views")
    assert place.name in weft("stream list")


def test_a_schema_is_a_versioned_aspect_that_every_following_fabric_takes_on(
    admin, stream, place, other_fabric, project
):
    with pytest.raises(Refusal, match=r"CONFLICT.*another schema"):
        again(stream, WITH_INT, other_fabric.name)
    assert again(stream, PAGE_VIEWS, other_fabric.name).id == stream.id
    stream.evolve(WITH_INT)
    assert columns(place, stream) == columns(other_fabric, stream) == ["x"]
    again(stream, record(*FIELDS, ("x", "int", 0), ("y", "int", 0)))
    assert columns(other_fabric, stream) == ["x", "y"]
    found = admin(
        "query($n: String!) { stream(name: $n) { avroSchema { files { content } } } }", n=stream.name
    )
    assert '"y"' in found["avroSchema"]["files"][0]["content"]
    admin(
        'mutation($id: ID!) { revertAspect(entity: $id, name: "avroSchema", version: 2) { version } }',
        id=stream.id,
    )
    assert columns(place, stream) == ["x"]


def test_an_incompatible_change_is_refused_by_every_way_in(stream, place, project):
    before, clone = project.files(), project.clone()
    bad, reason = record(*FIELDS, ("x", "int")), "the field x is new and has no default"
    for attempt in (
        stream.evolve,
        lambda s: again(stream, s),
        lambda s: project.save(schema_file(stream, s)),
    ):
        with pytest.raises(Refusal, match=reason):
            attempt(bad)
    with pytest.raises(Refusal, match="the id id and the time at, which cannot change"):
        project.save({f"streams/{stream.name}/stream.toml": 'time = "at"'})
    with pytest.raises(Refusal, match="is on a fabric"):
        project.save(dict.fromkeys(before))
    commit(clone, schema_file(stream, bad))
    assert reason in git(clone, "push", check=False).stderr
    assert project.files() == before
    commit(clone, schema_file(stream, WITH_INT))
    git(clone, "push")
    assert columns(place, stream) == ["x"]


def test_a_removed_field_cannot_come_back_with_another_type_once_there_are_facts(
    admin, stream, place, project
):
    for schema in (WITH_TEXT, PAGE_VIEWS, WITH_INT):
        stream.evolve(schema)
    stream.append([FACT | {"x": 7}])
    stream.evolve(PAGE_VIEWS)
    reason = "the field x was int and would be string"
    with pytest.raises(Refusal, match=reason):
        stream.evolve(WITH_TEXT)
    clone = project.clone(branch="side")
    commit(clone, schema_file(stream, WITH_TEXT))
    git(clone, "push", "origin", "side")
    with pytest.raises(Refusal, match=reason):
        deploy(admin, project, place, "side")

    assert drop(admin, stream.name, place)
    with pytest.raises(Refusal, match=reason):
        again(stream, WITH_TEXT)
    assert project.files() == {}
    assert again(stream, WITH_INT).append([FACT])["repeats"] == 1


def test_a_stream_with_no_facts_can_be_dropped_and_made_anew(admin, stream, place):
    drop(admin, stream.name, place)
    assert again(stream, record(*FIELDS, ("x", "int")), id=None).append([FACT | {"x": 1}])["new"] == 1


def test_a_pinned_fabric_follows_its_deployed_commit(admin, stream, place, project):
    deploy(admin, project, place)
    stream.evolve(WITH_INT)
    assert columns(place, stream) == []
    with pytest.raises(Refusal, match="is pinned on this fabric"):
        stream.view("by_url", BY_URL)
    deploy(admin, project, place)
    assert columns(place, stream) == ["x"]
    admin(f'mutation {{ rollback(project: "{project.name}", fabric: "{place.name}") {{ commit }} }}')
    assert columns(place, stream) == []


def test_what_is_pushed_is_put_on_a_fabric_by_name(weft, place, project):
    database = unique("pushed")
    folder = f"streams/{database}.clicks"
    sql = BY_URL.format(stream=f"{database}.clicks")
    files = {
        "schema.avsc": json.dumps(PAGE_VIEWS),
        "stream.toml": 'time = "at"',
        f"views/{database}.v.sql": sql,
    }
    project.save({f"{folder}/{path}": text for path, text in files.items()})
    assert weft(f"stream create {database}.clicks --fabric {place.name} --json")["project"] == project.name
    weft(f"stream view {database}.v --fabric {place.name}")
    assert weft(f"stream show {database}.clicks --json")["views"] == [f"{database}.v"]


def test_a_refused_command_leaves_nothing(hub, admin, stream, place, project):
    place.connect().create_table(table(stream.database, "taken"))
    position, new = hub.last_position(), {"name": f"{unique('new')}.t", "project": unique("new")}
    for attempt, reason in [
        (lambda: Stream(admin, place.name, time="when", **new), "no field 'when'"),
        (lambda: Stream(admin, "nowhere", **new), "names no fabric"),
        (lambda: Stream(admin, place.name, **new | {"name": f"{stream.database}.taken"}), "exists"),
        (lambda: again(stream, PAGE_VIEWS, project=new["project"]), "another project's stream"),
        (lambda: stream.view("taken", BY_URL), "exists"),
        (lambda: stream.view("page_views", BY_URL), "exists"),
        (lambda: stream.view("v", "SELECT median(ms) AS m FROM {stream}"), "median"),
        (lambda: stream.view("v", f"SELECT count(*) FROM {stream.database}.taken"), "There is no stream"),
        (lambda: drop(admin, f"{stream.database}.taken", place), "is no stream"),
        (lambda: lifecycle(admin, "delete", project.id), "Drop that first"),
    ]:
        with pytest.raises(Refusal, match=reason):
            attempt()
    ids = [project.id, stream.id]
    later = (
        "SELECT action FROM facts WHERE position > $1 AND (action = 'created' OR entity_id = ANY($2::uuid[]))"
    )
    assert hub.sql(later, position, ids) == []


def test_a_folder_in_another_project_or_a_push_without_grants_changes_no_stream(
    hub, admin, stream, place, project
):
    view = stream.view("by_url", BY_URL)
    user = user_with(hub, ("create", "hub"), ("write", project.id))
    with pytest.raises(Refusal, match="FORBIDDEN"):
        stream.evolve(WITH_INT, user)
    other_sql = f"SELECT visitor, count(*) AS n FROM {stream.name} GROUP BY visitor"
    with pytest.raises(Refusal, match="FORBIDDEN"):
        project.save({f"streams/{stream.name}/views/{view}.sql": other_sql}, api=user)
    user.do("CreateProject", name=(own := unique("own")))
    files = schema_file(stream, WITH_INT) | {f"streams/{stream.name}/stream.toml": 'id = "id"\ntime = "at"'}
    changes = [{"path": path, "content": text} for path, text in files.items()]
    user.do("CommitFiles", project=own, base=None, message="Mine", files=changes)
    grant(admin, user.id, "write", f"dataset:{stream.name}")
    with pytest.raises(Refusal, match="another project's stream"):
        again(stream, WITH_INT, api=user, project=own)
    assert columns(place, stream) == []
    stream.evolve(WITH_INT, user)
    assert columns(place, stream) == ["x"]


def test_a_view_is_found_and_its_columns_come_from_its_streams(weft, stream):
    view = stream.view("by_url", BY_URL)
    walked = json.dumps(weft(f"lineage {view}.total --upstream --json"))
    assert set(re.findall(rf"{stream.database}\.\w+", walked)) == {view, stream.name}
    assert '"ms"' in walked
    found = json.dumps(weft(f"search {stream.database} --kind dataset --json"))
    assert set(re.findall(rf"{stream.database}\.\w+", found)) == {view, stream.name}


def test_a_field_that_a_view_needs_stays_until_the_view_is_dropped(admin, stream, place, project):
    stream.evolve(WITH_INT)
    view = stream.view("xs", "SELECT sum(x) AS total FROM {stream}")
    with pytest.raises(Refusal, match=rf"views/{view}\.sql:1:12"):
        stream.evolve(PAGE_VIEWS)
    with pytest.raises(Refusal, match="has views"):
        drop(admin, stream.name, place)
    assert drop(admin, view, place)
    stream.evolve(PAGE_VIEWS)
    assert drop(admin, stream.name, place)
    assert project.files() == {}
    assert place.connect().get_all_tables(stream.database) == []


def test_the_build_names_faults_by_file_and_line(tmp_path, monkeypatch):
    files = {
        ".git/HEAD": "",
        "streams/a.b/stream.toml": 'time = "at"',
        "streams/a.b/schema.avsc": json.dumps(PAGE_VIEWS),
        "streams/a.b/views/a.v.sql": "SELECT url,\n  sum(nothing) AS n\nFROM a.b GROUP BY url",
        "streams/a.c/stream.toml": 'time = "at"',
        "streams/a.c/schema.avsc": '{"type": "record", "name": "A", "fields": [\n{"name": "a", "type": "A"}]}',
    }
    write_files(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["build"])
    assert result.exit_code == 1
    assert re.findall(r"^streams\S+", result.output, re.MULTILINE) == [
        "streams/a.b/views/a.v.sql:2:7:",
        "streams/a.c/schema.avsc:2:2:",
    ]
