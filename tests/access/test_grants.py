import random
from datetime import UTC, datetime, timedelta

import pytest
from hive_metastore.ttypes import Database, MetaException, NoSuchObjectException

from tests.support.access import create, grant, lifecycle, revoke, user_with
from tests.support.hive import new_database, rename, table
from tests.support.hubs import Api, Refusal, unique
from tests.support.repos import git

CREATE_TOKEN = "mutation($input: CreateTokenInput!) { createToken(input: $input) { id secret expiresAt } }"


@pytest.fixture
def on_both(hms, other_fabric, db):
    """A database with the table `t`, on two fabrics."""
    other = other_fabric.connect()
    other.create_database(Database(db))
    for client in (hms, other):
        client.create_table(table(db, "t"))
    return db


def test_write_on_test_and_read_on_prod(hub, fabric, other_fabric, on_both):
    db, test, prod = on_both, fabric, other_fabric
    user = user_with(hub, ("write", f"schema:{db}", test.name), ("read", f"schema:{db}", prod.name))
    test.connect(user.token).alter_table(db, "t", table(db, "t", "changed int"))
    assert prod.connect(user.token).get_table(db, "t")
    with pytest.raises(MetaException, match="FORBIDDEN"):
        prod.connect(user.token).drop_table(db, "t", True)
    with pytest.raises(Refusal, match="FORBIDDEN"):
        user.do("Describe", entity=f"dataset:{db}.t", text="Shared with prod")


def test_a_grant_on_one_fabric_shows_nothing_of_another(hub, fabric, other_fabric, on_both):
    user = user_with(hub, ("admin", f"dataset:{on_both}.t", fabric.name))
    assert other_fabric.find(f"{on_both}.t", user) is None
    assert other_fabric.connect(user.token).get_all_databases() == ["default"]
    assert fabric.connect(user.token).get_all_databases() == [on_both, "default"]
    assert user("{ physicalDatasets { totalCount } }") == {"totalCount": 1}
    assert user("{ datasets { nodes { physicalDatasets { fabric { name warehouse } } } } }")["nodes"] == [
        {"physicalDatasets": [{"fabric": {"name": fabric.name, "warehouse": None}}]}
    ]
    facts = user("{ audit { nodes { fabric { name } } } }")["nodes"]
    assert {fact["fabric"] and fact["fabric"]["name"] for fact in facts} == {None, fabric.name}

    grant(user, hub.new_user().id, "read", f"dataset:{on_both}.t", fabric.name)
    for wider in (None, other_fabric.name):
        with pytest.raises(Refusal, match="FORBIDDEN"):
            grant(user, user.id, "read", f"dataset:{on_both}.t", wider)


def test_making_a_name_on_one_fabric_gives_nothing_when_another_fabric_uses_it(hub, fabric, other_fabric):
    user = user_with(hub, ("create", fabric.id))
    own = fabric.connect(user.token)
    db = new_database(own)
    own.create_table(table(db, "t"))
    other_fabric.connect().create_database(Database(db))
    other_fabric.connect().create_table(table(db, "t"))
    assert own.get_table(db, "t")
    assert other_fabric.find(f"{db}.t", user) is None


def test_a_table_moved_to_another_schema_leaves_the_old_schemas_readers_behind(hub, fabric, hms, on_both):
    by_schema, by_dataset = (
        user_with(hub, ("read", entity)) for entity in (f"schema:{on_both}", f"dataset:{on_both}.t")
    )
    hms.create_table(table(on_both, "only_here"))
    closed = new_database(hms)
    for name in ("t", "only_here"):
        rename(hms, on_both, name, name, closed)
        assert fabric.find(f"{closed}.{name}", by_schema) is None
    assert fabric.find(f"{closed}.t", by_dataset)


def test_a_teams_grants_reach_its_members_while_both_last(hub, admin, dataset):
    user, team = hub.new_user(), unique("team")
    create(admin, "Team", team)
    grant(admin, f"team:{team}", "read", dataset)

    def counts():
        return user("{ datasets { totalCount } }")["totalCount"], user("{ viewer { teams { totalCount } } }")[
            "teams"
        ]["totalCount"]

    assert counts() == (0, 0)
    admin(f'mutation {{ addMember(team: "{team}", user: "{user.name}") {{ id }} }}')
    assert counts() == (1, 1)
    lifecycle(admin, "delete", f"team:{team}")
    assert counts() == (0, 0)
    lifecycle(admin, "undelete", f"team:{team}")
    assert counts() == (1, 1)
    admin(f'mutation {{ removeMember(team: "{team}", user: "{user.name}") {{ id }} }}')
    assert counts() == (0, 0)


def test_a_revoked_grant_ends_on_an_open_connection(hub, admin, fabric, hms, db):
    hms.create_table(table(db, "t"))
    user = user_with(hub, ("read", f"schema:{db}"))
    client = fabric.connect(user.token)
    assert client.get_table(db, "t")
    with pytest.raises(Refusal, match="NOT_FOUND"):
        revoke(admin, user.id, "read", f"dataset:{db}.t")
    revoke(admin, user.id, "read", f"schema:{db}")
    with pytest.raises(NoSuchObjectException):
        client.get_table(db, "t")


@pytest.mark.parametrize("ending", ["revoked", "expired", "user deleted"])
def test_a_token_that_has_ended_opens_no_protocol(hub, admin, fabric, hms, db, project, tmp_path, ending):
    hms.create_table(table(db, "t"))
    user = user_with(hub, ("read", "hub"))
    client = fabric.connect(user.token)
    assert client.get_table(db, "t")
    if ending == "revoked":
        user(
            "mutation($id: ID!) { revokeToken(id: $id) { id } }",
            id=user("{ viewer { tokens { id } } }")["tokens"][0]["id"],
        )
    elif ending == "expired":
        hub.sql("UPDATE tokens SET expires_at = now() WHERE user_id = $1", user.id)
    else:
        lifecycle(admin, "delete", user.id)
        lifecycle(admin, "undelete", user.id)
    with pytest.raises(Refusal, match="UNAUTHENTICATED"):
        user("{ viewer { id } }")
    for call in (
        lambda: client.get_table(db, "t"),
        lambda: client.get_database(db),
        client.get_all_databases,
    ):
        with pytest.raises(MetaException, match="UNAUTHENTICATED"):
            call()
    assert "UNAUTHENTICATED" in git(tmp_path, "clone", project.url(user.token), check=False).stderr


def test_a_token_cannot_be_renewed_past_its_expiry_or_made_for_another_person(hub, admin):
    user, other = hub.new_user(), hub.new_user()
    for person in (user, other):
        grant(admin, user.id, "admin", person.id)
    soon = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    brief = Api(hub, admin(CREATE_TOKEN, input={"user": user.name, "expiresAt": soon})["secret"])
    assert brief(CREATE_TOKEN, input={"user": user.name})["expiresAt"] == soon
    with pytest.raises(Refusal, match="FORBIDDEN"):
        user.do("CreateToken", user=other.name)
    with pytest.raises(Refusal, match="INVALID"):
        admin(CREATE_TOKEN, input={"user": user.name, "expiresAt": "2001-01-01T00:00:00Z"})


def test_a_fabrics_admin_cannot_widen_what_the_hub_may_delete(hub, fabric):
    with pytest.raises(Refusal, match="FORBIDDEN"):
        user_with(hub, ("admin", fabric.id))(
            'mutation($id: ID!) { setStorage(entity: $id, input: {warehouse: "/srv"}) { warehouse } }',
            id=fabric.id,
        )


def test_grants_that_make_no_sense_are_refused(admin, fabric, project, dataset):
    for arguments, code in (
        (("user:admin", "read", project.id, fabric.name), "INVALID"),
        (("user:admin", "read", dataset, "nowhere"), "NOT_FOUND"),
        (("user:nobody", "read", dataset), "NOT_FOUND"),
        ((project.id, "read", dataset), "NOT_FOUND"),
    ):
        with pytest.raises(Refusal, match=code):
            grant(admin, *arguments)
    with pytest.raises(Refusal, match="INVALID"):
        revoke(admin, "user:admin", "admin", "hub")


@pytest.mark.parametrize("seed", range(4))
def test_paging_gives_exactly_the_granted_datasets_whatever_the_grants(hub, admin, seed):
    chance, stem = random.Random(seed), unique("s")
    user, expected = hub.new_user(), set()
    for schema in (stem, f"{stem}0", f"{stem}_", f"{stem}a", f"{stem}ab"):
        create(admin, "Schema", schema)
        is_granted = chance.random() < 0.5
        grant(admin, user.id, "read" if is_granted else "use", f"schema:{schema}")
        for name in (f"{schema}.t{n}" for n in range(chance.randrange(8))):
            entity = create(admin, "Dataset", name)
            if is_own := chance.random() < 0.3:
                grant(admin, user.id, "write", entity)
            if chance.random() < 0.2:
                lifecycle(admin, "delete", entity)
            elif is_granted or is_own:
                expected.add(name)
    query = "query($after: String) { datasets(first: 3, after: $after) { totalCount nodes { name } pageInfo { endCursor } } }"
    seen, cursor = [], None
    while (page := user(query, after=cursor))["nodes"]:
        seen, cursor = seen + [node["name"] for node in page["nodes"]], page["pageInfo"]["endCursor"]
    assert (seen, page["totalCount"]) == (sorted(expected), len(expected))
    by_schema = user("{ schemas { nodes { datasets(first: 10) { nodes { name } } } } }")["nodes"]
    assert [node["name"] for schema in by_schema for node in schema["datasets"]["nodes"]] == seen


def test_rights_on_one_fabric_cannot_carry_notes_or_grants_to_or_from_another(
    hub, admin, fabric, other_fabric, hms, db
):
    other = other_fabric.connect()
    other.create_database(Database(db))
    other.create_table(table(db, "secret"))
    admin.do("Describe", entity=f"dataset:{db}.secret", text="Hidden")
    user = user_with(hub, ("create", f"schema:{db}", fabric.name))
    own = fabric.connect(user.token)
    own.create_table(table(db, "secret"))
    rename(own, db, "secret", "mine")
    assert fabric.find(f"{db}.mine", user)["dataset"]["info"] is None

    admin.do("PutAspect", entity=f"dataset:{db}.mine", name="tags", document={"names": ["scratch"]})
    reader = user_with(hub, ("read", f"dataset:{db}.mine"))
    rename(own, db, "mine", "future")
    other.create_table(table(db, "future"))
    assert fabric.find(f"{db}.future", reader)
    assert other_fabric.find(f"{db}.future", reader) is None
    rename(own, db, "future", "secret")
    assert admin(f'{{ dataset(name: "{db}.secret") {{ tags {{ names }} }} }}') == {"tags": None}


def test_a_grant_on_a_deleted_fabric_can_be_revoked(hub, admin, dataset):
    create(admin, "Fabric", name := unique("fabric"))
    user = user_with(hub, ("read", dataset, name))
    lifecycle(admin, "delete", f"fabric:{name}")
    revoke(admin, user.id, "read", dataset, name)
    assert user("{ datasets { totalCount } }") == {"totalCount": 0}
