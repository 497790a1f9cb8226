"""Sign-in by cookie, as a browser's requests look to the hub."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.access import grant
from tests.support.cookies import Browser, set_password
from tests.support.hubs import Api, Refusal, unique

PASSWORD = "caf\u00e9 au lait, twice"
VIEWER = {"query": "{ viewer { name } }"}


def new_token(ask, user, expires=None):
    mutation = "mutation($input: CreateTokenInput!) { createToken(input: $input) { id secret expiresAt } }"
    return ask(mutation, input={"user": user, "expiresAt": expires})


@pytest.fixture
def user(hub):
    made = hub.new_user()
    assert set_password(hub.admin, PASSWORD, made.name)
    return made


def test_a_password_gives_a_cookie_that_only_the_hubs_own_pages_can_use(hub, user):
    browser = Browser(hub)
    assert browser.user is None
    answer = browser.sign_in(user=user.name.upper(), password=PASSWORD.replace("\u00e9", "e\u0301"))
    assert answer.json() == {"user": user.name}
    cookie = answer.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "Secure" not in cookie
    assert browser.ask(VIEWER["query"]) == {"name": user.name}

    sent = {"Cookie": cookie.split(";")[0]}
    for origin in (
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": f"{hub.url}.example.com"},
    ):
        with httpx.Client(base_url=hub.url, headers=sent | origin, trust_env=False, verify=False) as other:
            assert (
                other.post("/graphql", json=VIEWER).json()["errors"][0]["extensions"]["code"] == "FORBIDDEN"
            )
            assert other.post("/api/v1/runs", json={}).status_code == 403
            assert other.delete("/api/v1/session").status_code == 403
            assert other.post("/api/v1/session", json={"token": user.token}).status_code == 403

    def is_greeted(origin):
        address, protocols = hub.url.replace("http", "ws") + "/graphql", ["graphql-transport-ws"]
        with connect(
            address, origin=origin, additional_headers=sent, subprotocols=protocols, proxy=None
        ) as socket:
            socket.send(json.dumps({"type": "connection_init"}))
            try:
                return json.loads(socket.recv(30))["type"] == "connection_ack"
            except ConnectionClosed:
                return False

    assert is_greeted(hub.url) and not is_greeted(None)
    with pytest.raises(InvalidStatus, match="403"):
        is_greeted("http://127.0.0.1:1")

    browser.delete("/api/v1/session")
    assert Browser(hub, **sent).user is None
    facts = hub.admin(
        "query($id: ID!) { entity(id: $id) { audit(first: 3) { nodes { action data } } } }", id=user.id
    )
    assert [fact["action"] for fact in facts["audit"]["nodes"]] == ["signed_out", "signed_in", "password_set"]
    assert "argon" not in str(facts) and "lait" not in hub.log

    behind_tls = Browser(hub, Origin=hub.url.replace("http", "https"))
    assert "Secure" in behind_tls.sign_in(token=user.token).headers["Set-Cookie"]


def test_guesses_are_slowed_even_when_sent_at_once_and_tell_nothing_of_the_user(hub, user):
    def guess(name):
        return Browser(hub).sign_in(user=name, password="not the password")

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(guess, [user.name] * 8))
    assert sorted(answer.status_code for answer in answers) == [401] * 5 + [429] * 3
    assert {answer.text for answer in answers if answer.status_code == 401} == {guess(unique("nobody")).text}

    hub.sql("UPDATE sign_in_failures SET count = 12, last_at = now() WHERE count = 5")
    refused = Browser(hub).sign_in(user=user.name, password=PASSWORD)
    assert refused.status_code == 429 and 200 < int(refused.headers["Retry-After"]) <= 256
    assert Browser(hub).sign_in(token=user.token).is_success
    hub.sql("UPDATE sign_in_failures SET last_at = now() - interval '5 minutes'")
    assert Browser(hub).sign_in(user=user.name, password=PASSWORD).is_success


@pytest.mark.parametrize(
    "proof", [{}, {"user": "a"}, {"token": " "}, {"token": "a", "link": "b"}, {"token": 1}]
)
def test_a_malformed_proof_is_invalid(hub, proof):
    assert Browser(hub).sign_in(**proof).json()["code"] == "INVALID"


def test_a_sign_in_by_token_neither_outlives_it_nor_makes_anything_that_does(hub, admin):
    user = hub.new_user()
    grant(admin, user.id, "admin", user.id)
    token = new_token(admin, user.name, (datetime.now(UTC) + timedelta(days=30)).isoformat())
    browser, second = Browser(hub), Browser(hub)
    browser.sign_in(token=token["secret"])
    assert new_token(browser.ask, user.name)["expiresAt"] == token["expiresAt"]
    with pytest.raises(Refusal, match="first password comes from an admin"):
        set_password(browser.ask, PASSWORD)
    links = [browser.ask("mutation { createSignInLink }").partition("=")[2] for _ in range(2)]
    assert second.sign_in(link=links[0]).is_success

    admin("mutation($id: ID!) { revokeToken(id: $id) { id } }", id=token["id"])
    assert (browser.user, second.user, second.sign_in(link=links[1]).status_code) == (None, None, 401)

    set_password(user, PASSWORD)
    browser.sign_in(user=user.name, password=PASSWORD)
    assert new_token(browser.ask, user.name)["expiresAt"] is None


def test_changing_a_password_needs_the_old_one_and_signs_other_browsers_out(hub, admin, user):
    here, there = Browser(hub), Browser(hub)
    for browser in (here, there):
        browser.sign_in(user=user.name, password=PASSWORD)
    with pytest.raises(Refusal, match="current password is wrong"):
        set_password(here.ask, "another password")
    with pytest.raises(Refusal, match="10 to 1024 characters"):
        set_password(here.ask, "short", current=PASSWORD)
    with pytest.raises(Refusal, match="FORBIDDEN"):
        set_password(user, "another password", "admin")
    assert set_password(here.ask, "another password", current=PASSWORD)
    assert (here.user, there.user) == (user.name, None)

    for change in ("deleteEntity", "undeleteEntity"):
        admin(f"mutation($id: ID!) {{ {change}(entity: $id) {{ id }} }}", id=user.id)
    assert here.user is None and here.sign_in(user=user.name, password="another password").status_code == 401


def test_the_command_reads_passwords_from_its_input(hub, weft):
    user = hub.new_user()
    weft(f"user password {user.name}", input=f" {PASSWORD} \n")
    weft("user password", input=f" {PASSWORD} \nanother password\n", WEFT_TOKEN=user.token)
    assert Browser(hub).sign_in(user=user.name, password="another password").is_success
    assert weft(f"user password {user.name} --remove --json")["hasPassword"] is False


def test_a_link_in_a_log_opens_once_and_only_for_the_hubs_own_user(hub, weft):
    code = re.search(r"#link=(\w+)", hub.log)[1]
    hub.sql("UPDATE sign_in_links SET expires_at = now() + interval '1 minute'")
    through_a_proxy = Browser(hub, **{"X-Forwarded-For": "192.0.2.1"})
    assert "written to a log" in through_a_proxy.sign_in(link=code).json()["message"]
    assert [Browser(hub).sign_in(link=code).status_code for _ in range(2)] == [200, 401]
    with pytest.raises(Refusal, match="UNAUTHENTICATED"):
        Api(hub, code)(VIEWER["query"])

    code = weft("open --json")["url"].partition("#link=")[2]
    hub.sql("UPDATE sign_in_links SET expires_at = now()")
    assert Browser(hub).sign_in(link=code).status_code == 401
