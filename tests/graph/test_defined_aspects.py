import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.access import create, lifecycle, put, read, user_with
from tests.support.hubs import Refusal, unique

RETENTION = {
    "type": "object",
    "properties": {"days": {"type": "integer", "minimum": 1}},
    "required": ["days"],
}
FILTER = "query($where: EntityFilter) { datasets(where: $where) { totalCount nodes { name } } }"


def define(api, schema, name=None):
    return api.do("DefineAspect", name=name or unique("aspect"), schema=schema)["name"]


def test_a_defined_aspect_is_written_read_and_checked(admin, dataset, project):
    name = define(admin, RETENTION)
    assert read(admin, dataset, name) is None
    assert put(admin, dataset, name, {"days": 30}) == 1
    assert read(admin, dataset, name) == {"version": 1, "document": {"days": 30}}
    for entity, aspect, document, refusal in (
        (dataset, name, {"days": 0}, r"INVALID.*\$\.days.*minimum"),
        (dataset, name, [], "INVALID"),
        (project.id, name, {"days": 1}, "INVALID.*does not go on project"),
        (dataset, "undefined", {}, "NOT_FOUND"),
        (dataset, name.upper(), {"days": 1}, "NOT_FOUND"),
    ):
        with pytest.raises(Refusal, match=refusal):
            put(admin, entity, aspect, document)
    assert read(admin, dataset, name)["version"] == 1


@pytest.mark.parametrize(
    "document", [{}, [], 0, False, "", {"nul\0": ["\0\x01", 2**70, 0.1, None]}], ids=repr
)
def test_any_json_value_comes_back_as_it_was(admin, dataset, document):
    name = define(admin, {})
    put(admin, dataset, name, document)
    assert read(admin, dataset, name) == {"version": 1, "document": document}


def test_a_schema_change_that_breaks_stored_documents_is_refused_naming_them(hub, admin, schema):
    name = define(admin, RETENTION)
    ids = {table: create(admin, "Dataset", f"{schema}.{table}") for table in ("short", "long", "deleted")}
    for table, days in (("short", 7), ("long", 400), ("deleted", 500)):
        put(admin, ids[table], name, {"days": days})
    lifecycle(admin, "delete", ids["deleted"])
    stricter = RETENTION | {"properties": {"days": {"maximum": 365}}}
    with pytest.raises(Refusal, match="CONFLICT") as refusal:
        define(admin, stricter, name)
    assert {table for table, entity in ids.items() if entity in refusal.value.message} == {"long", "deleted"}
    assert f"{schema}.long" in refusal.value.message

    with pytest.raises(Refusal, match="FORBIDDEN") as refusal:
        define(user_with(hub, ("write", f"aspect_definition:{name}")), stricter, name)
    assert schema not in refusal.value.message
    with pytest.raises(Refusal, match=r"CONFLICT.*kind"):
        admin(
            "mutation($n: String!) { defineAspect(input: {name: $n, on: [PROJECT], schema: {}}) { id } }",
            n=name,
        )
    with pytest.raises(Refusal, match="CONFLICT"):
        lifecycle(admin, "delete", f"aspect_definition:{name}")

    for table in ("long", "deleted"):
        admin(
            "mutation($id: ID!, $n: String!) { removeAspect(entity: $id, name: $n) { version } }",
            id=ids[table],
            n=name,
        )
    define(admin, stricter, name)
    with pytest.raises(Refusal, match="INVALID"):
        put(admin, ids["long"], name, {"days": 400})


def test_a_write_and_a_stricter_schema_never_both_succeed(admin, dataset):
    def succeeds(attempt):
        try:
            attempt()
        except Refusal:
            return False
        return True

    for _ in range(15):
        name = define(admin, {})
        attempts = [
            lambda n=name: put(admin, dataset, n, "text"),
            lambda n=name: define(admin, {"type": "integer"}, n),
        ]
        with ThreadPoolExecutor(2) as pool:
            assert sum(pool.map(succeeds, attempts)) == 1


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "nothing"},
        {"pattern": "("},
        "text",
        {"$ref": "#/$defs/absent"},
        {"$schema": 1},
        {"$ref": "#"},
        {"$ref": "file:///x.json"},
    ],
    ids=repr,
)
def test_an_unusable_schema_is_refused(admin, schema):
    with pytest.raises(Refusal, match="INVALID"):
        define(admin, schema)


def test_a_built_in_name_cannot_be_defined(admin):
    with pytest.raises(Refusal, match="ALREADY_EXISTS"):
        define(admin, {}, "Info")


def test_references_inside_a_schema_and_older_drafts_work(admin, dataset):
    tree = {"properties": {"born": {"format": "date"}, "children": {"items": {"$ref": "#/definitions/tree"}}}}
    name = define(
        admin,
        {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "definitions": {"tree": tree},
            "allOf": [{"$ref": "#/definitions/tree"}],
        },
    )
    put(admin, dataset, name, {"children": [{"born": "2031-04-09"}]})
    with pytest.raises(Refusal, match=r"INVALID.*children\[0\].born"):
        put(admin, dataset, name, {"children": [{"born": "soon"}]})


def test_a_schema_cannot_make_the_hub_fetch_an_address(admin, dataset):
    with socket.create_server(("127.0.0.1", 0)) as own_server:
        address = f"http://127.0.0.1:{own_server.getsockname()[1]}/schema"
        for schema in (
            {"$ref": address},
            {"$id": address, "items": {"$ref": "other"}},
            {"$dynamicRef": address},
        ):
            with pytest.raises(Refusal, match=r"INVALID.*reference"):
                define(admin, schema)
        hidden = define(admin, {"$schema": address, "extra": {"$ref": address}, "items": {"$ref": "#/extra"}})
        with pytest.raises(Refusal, match="INVALID"):
            put(admin, dataset, hidden, [1])
        own_server.setblocking(False)
        with pytest.raises(BlockingIOError):
            own_server.accept()


DOUBLING = {f"n{n}": {"allOf": [{"$ref": f"#/$defs/n{n + 1}"}] * 2} for n in range(40)} | {"n40": {}}


@pytest.mark.parametrize(
    ("endless", "document", "code"),
    [
        ({"pattern": "^(a+)+$"}, "a" * 60 + "!", "LIMIT"),
        ({"patternProperties": {"^(a+)+$": {}}}, {"a" * 60 + "!": 1}, "LIMIT"),
        ({"$defs": DOUBLING, "if": {"type": "integer"}, "then": {"$ref": "#/$defs/n0"}}, 1, "LIMIT"),
        ({"if": {"type": "integer"}, "then": {"$ref": "#"}}, 1, "INVALID"),
    ],
    ids=range(4),
)
def test_a_schema_that_would_run_for_ever_is_stopped(admin, dataset, endless, document, code):
    name = define(admin, endless)
    with pytest.raises(Refusal, match=code):
        put(admin, dataset, name, document)
    assert put(admin, dataset, define(admin, RETENTION), {"days": 1}) == 1


def test_a_document_past_its_limits_is_refused(admin, dataset):
    name, nested = define(admin, {}), []
    for _ in range(31):
        nested = [nested]
    put(admin, dataset, name, nested)
    for document in ([nested], "x" * 2**20, [1e308] * 10_000):
        with pytest.raises(Refusal, match="LIMIT"):
            put(admin, dataset, name, document)
    with pytest.raises(Refusal, match="LIMIT"):
        admin.do("Describe", entity=dataset, text="x" * 2**20)


@pytest.fixture(scope="module")
def filtered(hub):
    schema, name = unique("schema"), define(hub.admin, {})
    create(hub.admin, "Schema", schema)
    documents = {
        "a": {"days": 9, "tier": "gold", "zones": ["eu", "us"], "at": {"site": "o'clock"}},
        "b": {"days": 10, "tier": "Silver", "zones": ["eu"], "note": None},
        "c": {"days": "10", "tier": "a\0b"},
        "d": None,
    }
    for table, document in documents.items():
        entity = create(hub.admin, "Dataset", f"{schema}.{table}")
        if document:
            put(hub.admin, entity, name, document)

    def matching(path, op, value=None, api=hub.admin):
        condition = {"aspect": name, "path": path.split(), "op": op, "value": value}
        found = api(FILTER, where={"namePrefix": f"{schema}.", "aspects": [condition]})
        assert found["totalCount"] == len(found["nodes"])
        return "".join(node["name"][-1] for node in found["nodes"])

    matching.schema = schema
    return matching


@pytest.mark.parametrize(
    ("path", "op", "value", "expected"),
    [
        ("days", "EQ", 10, "b"),
        ("days", "EQ", "10", "c"),
        ("days", "NE", 10, "ac"),
        ("days", "GT", 9, "b"),
        ("days", "LE", 9.5, "a"),
        ("tier", "LT", "a", "b"),
        ("tier", "EQ", "a\0b", "c"),
        ("tier", "IN", ["gold", "Silver"], "ab"),
        ("zones", "CONTAINS", "eu", "ab"),
        ("zones", "CONTAINS", ["eu", "us"], "a"),
        ("zones", "EQ", ["eu"], "b"),
        ("zones 1", "EQ", "us", "a"),
        ("at site", "EQ", "o'clock", "a"),
        ("", "EXISTS", None, "abc"),
        ("note", "EXISTS", None, ""),
        ("zones", "MISSING", None, "cd"),
        ("'};--", "EXISTS", None, ""),
    ],
)
def test_entities_are_filtered_by_an_aspects_fields(filtered, path, op, value, expected):
    assert filtered(path, op, value) == expected


@pytest.mark.parametrize(("op", "value"), [("EQ", None), ("IN", 1), ("GT", True)])
def test_a_filter_that_makes_no_sense_is_refused(filtered, op, value):
    with pytest.raises(Refusal, match="INVALID"):
        filtered("days", op, value)


def test_a_filter_tells_nothing_of_what_the_caller_may_only_see(hub, filtered):
    user = user_with(hub, ("read", f"dataset:{filtered.schema}.a"), ("use", f"dataset:{filtered.schema}.b"))
    assert filtered("days", "GT", 0, user) == "a"
    assert filtered("nothing", "MISSING", None, user) == "a"


def test_owners_tags_and_column_notes(admin, dataset, schema):
    team, user = unique("team"), admin.hub.new_user()
    team_id = create(admin, "Team", team)
    admin(
        """mutation($id: ID!, $owners: [ID!]!) {
            setOwnership(entity: $id, input: {owners: $owners}) { owners { id } }
            setTags(entity: $id, input: {names: [" Gold", "PII", "gold"]}) { names }
            setColumnNotes(entity: $id, input: {notes: [{column: "Email", tags: ["PII"]}]}) { notes { column } } }""",
        id=dataset,
        owners=[f"team:{team}", user.id, team_id],
    )
    fields = (
        "ownership { owners { kind name } } tags { names } columnNotes { notes { column description tags } }"
    )
    assert admin(f'{{ dataset(name: "{schema}.t") {{ {fields} }} }}') == {
        "ownership": {"owners": [{"kind": "TEAM", "name": team}, {"kind": "USER", "name": user.name}]},
        "tags": {"names": ["gold", "pii"]},
        "columnNotes": {"notes": [{"column": "Email", "description": None, "tags": ["pii"]}]},
    }
    assert admin(f'{{ team(name: "{team}") {{ owns {{ nodes {{ id }} }} }} }}')["owns"]["nodes"] == [
        {"id": dataset}
    ]
    assert admin(FILTER, where={"tag": "GOLD", "owner": user.id})["nodes"] == [{"name": f"{schema}.t"}]

    for owner in ("team:nobody", dataset):
        with pytest.raises(Refusal, match="NOT_FOUND"):
            put(admin, dataset, "ownership", {"owners": [owner]})
    with pytest.raises(Refusal, match=r"INVALID.*email"):
        put(admin, dataset, "columnNotes", {"notes": [{"column": "email"}, {"column": "EMAIL"}]})
