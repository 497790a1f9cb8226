import asyncio
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest
from gql import Client, GraphQLRequest
from gql.transport.exceptions import TransportError, TransportQueryError
from gql.transport.httpx import HTTPXTransport
from gql.transport.websockets import WebsocketsTransport

from hub.db.database import Database
from hub.entities.session import THE_HUB, Session
from tests.support.access import create, user_with
from tests.support.hubs import Refusal, operation

CHANGES = """query($after: String, $first: Int! = 100, $where: FactFilter) { changes(after: $after, first: $first, where: $where) {
    nodes { cursor action data } pageInfo { hasNextPage endCursor } } }"""
FOLLOW = (
    "subscription($after: String) { changes(after: $after) { cursor data entity { name } actor { name } } }"
)
PROTOCOLS = ["graphql-transport-ws", "graphql-ws"]


def socket_client(hub, token, protocol=PROTOCOLS[0], place="init_payload"):
    url = hub.url.replace("http", "ws") + "/graphql"
    credentials = {place: {"Authorization": f"Bearer {token}"}}
    return Client(
        transport=WebsocketsTransport(
            url, subprotocols=[protocol], connect_args={"proxy": None}, **credentials
        )
    )


def test_a_transaction_that_began_first_and_commits_last_is_not_skipped(hub, admin, dataset):
    async def overtaken():
        database = Database(hub.database_url)
        async with Session(database, THE_HUB).write() as tx:
            await tx.connection.exec_driver_sql("SELECT txid_current()")
            tx.record("slow", UUID(dataset))
            admin.do("Describe", entity=dataset, text="quick")
            seen = admin(CHANGES, after=start)
        await database.close()
        return seen

    start = admin("{ changeCursor }")
    first = asyncio.run(overtaken())
    second = admin(CHANGES, after=first["pageInfo"]["endCursor"])
    assert [[node["action"] for node in page["nodes"]] for page in (first, second)] == [
        ["aspect_set"],
        ["slow"],
    ]


def test_a_reader_beside_many_writers_sees_each_change_once_and_in_order(admin, schema):
    datasets = [create(admin, "Dataset", f"{schema}.t{n}") for n in range(8)]
    cursor, seen = admin("{ changeCursor }"), []

    def write(entity):
        for number in range(15):
            admin.do("Describe", entity=entity, text=f"{entity} {number:02}")

    with ThreadPoolExecutor(8) as pool:
        writers, has_more = [pool.submit(write, entity) for entity in datasets], True
        while has_more:
            is_writing = not all(writer.done() for writer in writers)
            page = admin(CHANGES, after=cursor, first=7)
            seen += [node["data"]["description"] for node in page["nodes"]]
            cursor, has_more = page["pageInfo"]["endCursor"], is_writing or page["pageInfo"]["hasNextPage"]
    for entity in datasets:
        assert [text for text in seen if text.startswith(entity)] == [f"{entity} {n:02}" for n in range(15)]


@pytest.mark.parametrize("cursor", ["nonsense", "-1", "9" * 15])
def test_a_cursor_from_elsewhere_is_refused(admin, cursor):
    with pytest.raises(Refusal, match="INVALID"):
        admin(CHANGES, after=cursor)


@pytest.mark.parametrize(
    ("protocol", "place"), list(zip(PROTOCOLS, ["init_payload", "headers"], strict=True))
)
def test_a_stock_client_follows_and_resumes_and_sees_only_what_it_may_read(
    hub, admin, schema, dataset, protocol, place
):
    hidden, reader = create(admin, "Dataset", f"{schema}.hidden"), user_with(hub, ("read", dataset))

    def write(text):
        admin.do("Describe", entity=hidden, text="hidden")
        admin.do("Describe", entity=dataset, text=text)

    async def follow(after, live_text):
        facts = []
        async with socket_client(hub, reader.token, protocol, place) as session, asyncio.timeout(30):
            async for result in session.subscribe(GraphQLRequest(FOLLOW, variable_values={"after": after})):
                facts.append(result["changes"])
                if len(facts) == 2:
                    return facts
                write(live_text)
        return facts

    start = admin("{ changeCursor }")
    write("stored")
    facts = asyncio.run(follow(start, "live"))
    write("while away")
    facts += asyncio.run(follow(facts[-1]["cursor"], "live again"))
    assert [fact["data"]["description"] for fact in facts] == ["stored", "live", "while away", "live again"]
    assert (facts[0]["entity"], facts[0]["actor"]) == ({"name": f"{schema}.t"}, {"name": "admin"})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_socket_needs_a_token_and_ends_with_it(hub, admin, dataset, protocol):
    reader = user_with(hub, ("read", dataset))

    async def follow(token):
        async with socket_client(hub, token, protocol) as session, asyncio.timeout(30):
            async for _ in session.subscribe(GraphQLRequest(FOLLOW, variable_values={"after": "0"})):
                admin("mutation($id: ID!) { revokeToken(id: $id) { id } }", id=reader_token)

    reader_token = reader("{ viewer { tokens { id } } }")["tokens"][0]["id"]
    with pytest.raises(TransportError):
        asyncio.run(follow("wrong"))
    with pytest.raises(TransportQueryError, match="UNAUTHENTICATED"):
        asyncio.run(follow(reader.token))


def test_a_stock_client_reads_the_schema_and_runs_operations_over_both_transports(hub, admin, dataset):
    request = GraphQLRequest(operation("Describe"), variable_values={"entity": dataset, "text": "By gql"})
    http = HTTPXTransport(
        f"{hub.url}/graphql", headers={"Authorization": f"Bearer {admin.token}"}, trust_env=False
    )
    for client in (Client(transport=http, fetch_schema_from_transport=True), socket_client(hub, admin.token)):
        assert client.execute(request) == {"setInfo": {"description": "By gql"}}
    with pytest.raises(TransportQueryError, match="LIMIT"):
        socket_client(hub, admin.token).execute(
            GraphQLRequest("{ viewer {" + "parent {" * 25 + "id" + "}" * 27)
        )
