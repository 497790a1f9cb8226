import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.hive import Fabric, connect
from tests.support.hubs import Api, Refusal, unique

CREATE_FABRIC = (
    "mutation($input: CreateFabricInput!) { createFabric(input: $input) { metastoreUri warehouse } }"
)


def test_a_new_fabric_listens_and_holds_the_database_default(hub):
    fabric = Fabric(hub)
    assert fabric.connect().get_all_databases() == ["default"]
    assert fabric.warehouse.is_dir()


def test_a_fabric_may_be_given_its_port_and_warehouse(admin, tmp_path):
    wanted = {"name": unique("fabric"), "warehouse": f"{tmp_path}/lake/"}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        wanted["metastorePort"] = port = taken.getsockname()[1]
        with pytest.raises(Refusal, match=f"INVALID.*port {port}"):
            admin(CREATE_FABRIC, input=wanted)
    assert not (tmp_path / "lake").exists()
    made = admin(CREATE_FABRIC, input=wanted)
    assert made == {"metastoreUri": f"thrift://127.0.0.1:{port}", "warehouse": f"file:{tmp_path}/lake"}
    assert connect(port).get_database("default").locationUri == made["warehouse"]


@pytest.mark.parametrize("wrong", [{"profile": "../local"}, {"warehouse": "lake"}, {"metastorePort": 70000}])
def test_a_fabric_with_a_bad_setting_is_not_made(hub, admin, wrong):
    position = hub.last_position()
    with pytest.raises(Refusal, match="INVALID"):
        admin(CREATE_FABRIC, input={"name": unique("fabric")} | wrong)
    assert hub.last_position() == position


def test_a_warehouse_cannot_be_another_fabrics_or_the_hubs_own(hub, admin, fabric, other_fabric, tmp_path):
    for taken in (
        fabric.warehouse,
        fabric.warehouse / "in",
        hub.home / "repositories",
        f"file://{tmp_path}/a%20b",
    ):
        with pytest.raises(Refusal, match="INVALID"):
            admin(CREATE_FABRIC, input={"name": unique("fabric"), "warehouse": str(taken)})
    with pytest.raises(Refusal, match=f"INVALID.*{fabric.name}"):
        admin.do(
            "PutAspect", entity=other_fabric.id, name="storage", document={"warehouse": str(fabric.warehouse)}
        )


@pytest.mark.parametrize("create", ["CreateFabric", "CreateProject", "CreateUser"])
def test_malformed_and_duplicate_names_are_refused_and_change_nothing(hub, admin, create):
    name = unique("name")
    admin.do(create, name=name)
    position = hub.last_position()
    for taken in (name, name.upper()):
        with pytest.raises(Refusal, match=f"ALREADY_EXISTS.*{taken}"):
            admin.do(create, name=taken)
    for malformed in ("", " ", "a b", "../up", "a/b", "-x", "nul\0", "line\n", "größe", "x" * 300):
        with pytest.raises(Refusal, match=r"INVALID.*not a valid \w+ name. Use"):
            admin.do(create, name=malformed)
    assert hub.last_position() == position


def test_of_many_who_create_one_name_at_once_one_wins(admin):
    name = unique("project")

    def create(_):
        answer = admin.post("mutation($n: String!) { createProject(input: {name: $n}) { id } }", n=name)
        return answer["errors"][0]["extensions"]["code"] if "errors" in answer else "made"

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(create, range(8))) == ["ALREADY_EXISTS"] * 7 + ["made"]


def test_a_look_up_of_what_does_not_exist_gives_null(admin, fabric, project):
    assert fabric.find("no.table") is None
    assert fabric.find("nul\0") is None
    assert admin.do("FindTable", fabric="nowhere", name="a.b") is None
    assert project.workflow("nothing") is None
    assert admin('{ entity(id: "nonsense") { id } }') is None


def test_setting_one_field_of_an_aspect_keeps_the_others_and_any_text_exact(admin, project):
    text = "Größe 重量 📦\n\0\x01 \\u0000 '\""
    admin('mutation($id: ID!) { setInfo(entity: $id, input: {title: "Kept"}) { title } }', id=project.id)
    assert admin.do("Describe", entity=project.id, text=text) == {"description": text}
    read = admin("query($n: String!) { project(name: $n) { info { title description } } }", n=project.name)
    assert read == {"info": {"title": "Kept", "description": text}}


def test_an_aspect_goes_only_on_its_kinds(admin, project):
    with pytest.raises(Refusal, match=r"INVALID.*fabric"):
        admin(
            'mutation($id: ID!) { setStorage(entity: $id, input: {warehouse: "/x"}) { warehouse } }',
            id=project.id,
        )
    with pytest.raises(Refusal, match="NOT_FOUND"):
        admin.do("Describe", entity="nonsense", text="x")


def test_every_change_leaves_a_fact_and_positions_have_no_gaps(hub, admin, project):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: admin.do("Describe", entity=project.id, text=str(n)), range(24)))
    facts = hub.sql(
        "SELECT action, version, actor_id FROM facts WHERE entity_id = $1 ORDER BY position", project.id
    )
    assert [tuple(fact)[:2] for fact in facts] == [
        ("created", None),
        *(("aspect_set", n) for n in range(1, 25)),
    ]
    assert {str(fact["actor_id"]) for fact in facts} == {admin("{ viewer { id } }")["id"]}
    assert tuple(hub.sql("SELECT count(*), max(position) FROM facts")[0]) == (hub.last_position(),) * 2


def test_pages_hold_each_entity_once_in_the_order_of_names(project, admin):
    names = [f"{'Ww'[n % 2]}{n:02}" for n in range(25)]
    project.save({f"workflows/{name}/workflow.toml": "" for name in names})
    query = """query($n: String!, $after: String) { project(name: $n) {
        workflows(first: 10, after: $after) { totalCount nodes { name } pageInfo { hasNextPage endCursor } } } }"""
    seen, page = [], {"pageInfo": {"hasNextPage": True, "endCursor": None}}
    while page["pageInfo"]["hasNextPage"]:
        page = admin(query, n=project.name, after=page["pageInfo"]["endCursor"])["workflows"]
        seen += [node["name"] for node in page["nodes"]]
    assert (seen, page["totalCount"]) == (names, 25)
    with pytest.raises(Refusal, match=r"INVALID.*cursor"):
        admin(query, n=project.name, after="nonsense")


@pytest.mark.parametrize("token", [None, "wrong", "weft_" + "0" * 48])
@pytest.mark.parametrize("query", ["{ __typename }", 'mutation { createProject(input: {name: "x"}) { id } }'])
def test_a_missing_or_wrong_token_opens_nothing(hub, token, query):
    with pytest.raises(Refusal, match=r"UNAUTHENTICATED.*token"):
        Api(hub, token)(query)


def test_a_new_user_can_see_and_change_nothing(hub, fabric, project):
    user = hub.new_user()
    for listed in ("fabrics", "projects", "schemas", "datasets", "physicalDatasets", "workflows", "teams"):
        assert user(f"{{ {listed} {{ totalCount nodes {{ id }} }} }}") == {"totalCount": 0, "nodes": []}
    assert user("{ users { nodes { name } } }") == {"nodes": [{"name": user.name}]}
    for create in ("CreateFabric", "CreateProject", "CreateUser"):
        with pytest.raises(Refusal, match="FORBIDDEN"):
            user.do(create, name="mine")
    with pytest.raises(Refusal, match="NOT_FOUND"):
        user.do("Describe", entity=project.id, text="mine")
    for holder in ("admin", user.name, "nobody"):
        with pytest.raises(Refusal, match="FORBIDDEN"):
            user.do("CreateToken", user=holder)


def test_a_token_is_stored_nowhere(hub):
    secret = hub.new_user().token.removeprefix("weft_")
    for table in ("tokens", "facts"):
        assert not hub.sql(f"SELECT 1 FROM {table} row WHERE row::text LIKE '%' || $1 || '%'", secret)


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b"{", b"\xff", b'{"query": 1}', b'{"query": "{"}', b'{"query": "{ nothing }"}',
     b'{"query": "\\ud800"}', b'{"query": "query A { __typename }", "operationName": "B"}'],
    ids=range(9),
)  # fmt: skip
def test_a_malformed_request_is_invalid(hub, admin, body):
    headers = {"Authorization": f"Bearer {admin.token}"}
    answer = httpx.post(f"{hub.url}/graphql", content=body, headers=headers, trust_env=False).json()
    assert answer["errors"][0]["extensions"]["code"] == "INVALID"
