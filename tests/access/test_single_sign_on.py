import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from joserfc import jws, jwt
from joserfc.jwk import OctKey, RSAKey

from tests.support.access import create, grant, lifecycle
from tests.support.cookies import Browser, set_password
from tests.support.hubs import Refusal, unique
from tests.support.provider import Provider

START, FINISH = "/api/v1/sso/start", "/api/v1/sso/finish"
DISCOVERY = "/.well-known/openid-configuration"
LINK = "mutation($user: String!, $subject: String!) { linkUser(user: $user, subject: $subject) { id } }"


@pytest.fixture(scope="module")
def running(hub):
    with Provider(hub).serving_the_hub() as provider:
        yield provider


@pytest.fixture
def provider(running):
    running.tampering.clear()
    running.configure()
    return running


@pytest.fixture
def browser_of(hub, provider):
    """Raises the hub's refusal, having checked that it let no one in."""
    browser = Browser(hub)

    def sign_in(subject):
        browser.cookies.clear()
        answer = browser.post(START)
        if answer.is_success:
            answer = browser.post(FINISH, json=provider.authorize(answer.json()["url"], sub=subject))
        if not answer.is_success:
            assert browser.user is None
            raise Refusal({"extensions": answer.json(), "message": answer.json()["message"]})
        return browser

    return sign_in


def teams_of(admin, name):
    user = admin("query($name: String!) { user(name: $name) { teams { nodes { name } } } }", name=name)
    return {team["name"] for team in user["teams"]["nodes"]}


def test_a_new_person_has_no_grants_and_is_known_by_subject_through_a_new_name_and_key(
    hub, provider, browser_of
):
    name = unique("analyst")
    subject = provider.person(preferred_username=name, email="analyst@example.com")
    browser = browser_of(subject)
    assert browser.get("/api/v1/session").json() == {"user": name, "provider": "single sign-on"}
    viewer = browser.ask("{ viewer { email viewerCan identity { issuer subject } tokens { expiresAt } } }")
    ends_at = datetime.fromisoformat(viewer.pop("tokens")[0]["expiresAt"])
    assert timedelta(hours=11) < ends_at - datetime.now(UTC) < timedelta(hours=12)
    identity = {"issuer": provider.url, "subject": subject}
    assert viewer == {"email": "analyst@example.com", "viewerCan": [], "identity": identity}
    assert browser.ask("{ projects { totalCount } }") == {"totalCount": 0}
    assert not [cookie for cookie in browser.cookies if "sso" in cookie]

    provider.person(subject, preferred_username="admin")
    provider.rotate_key()
    assert browser_of(subject).user == name
    assert provider.client["client_secret"] not in f"{hub.log} {hub.sql('SELECT data FROM facts')}"


def test_a_claim_takes_over_no_user_unless_an_admin_links_them(hub, admin, provider, browser_of, weft):
    local = hub.new_user()
    set_password(admin, "a few plain words", local.name)
    by_password = Browser(hub)
    by_password.sign_in(user=local.name, password="a few plain words")
    for name in ("admin", "ADMIN", local.name):
        subject = provider.person(preferred_username=name)
        with pytest.raises(Refusal, match=f"FORBIDDEN.*not linked to you.*{subject}"):
            browser_of(subject)
    for claims in ({"preferred_username": "a b"}, {"email": "a@example.com", "email_verified": False}):
        with pytest.raises(Refusal, match="absent, unverified or no valid user name"):
            browser_of(provider.person(**claims))

    grant(admin, local.id, "ADMIN", local.id)
    with pytest.raises(Refusal, match="FORBIDDEN"):
        local(LINK, user=local.name, subject=subject)
    weft(f"user link {local.name} {subject}")
    assert browser_of(subject).user == local.name and by_password.user is None
    assert by_password.sign_in(user=local.name, password="a few plain words").status_code == 401
    with pytest.raises(Refusal, match=r"CONFLICT.*Unlink"):
        admin(LINK, user="admin", subject=subject)

    browser = browser_of(subject)
    weft(f"user unlink {local.name}")
    assert browser.user is None
    with pytest.raises(Refusal, match="not linked to you"):
        browser_of(subject)


def test_a_deleted_user_stays_out(hub, admin, provider, browser_of):
    name, never_linked = unique("analyst"), hub.new_user()
    subject = provider.person(preferred_username=name)
    user_id = browser_of(subject).ask("{ viewer { id } }")["id"]
    for deleted in (user_id, never_linked.id):
        lifecycle(admin, "delete", deleted)
    with pytest.raises(Refusal, match="was deleted"):
        browser_of(provider.person(subject, preferred_username=unique("other")))
    with pytest.raises(Refusal, match="not linked to you"):
        browser_of(provider.person(preferred_username=never_linked.name))
    lifecycle(admin, "undelete", user_id)
    assert browser_of(subject).user == name


def test_mapped_memberships_follow_the_groups_and_those_made_by_hand_stay(
    hub, admin, provider, browser_of, weft
):
    name, (first, second, pinned, by_hand) = unique("analyst"), [unique("team") for _ in range(4)]
    teams = [
        {"group": f"cn={team}", "team": create(admin, "Team", team)}
        for team in (first, second, pinned, by_hand)
    ]
    provider.configure(teams=teams, groupsClaim="realm.roles", allowedGroups=["staff"], readsUserInfo=True)

    def with_groups(*groups, staff=("staff",)):
        roles = [*staff, *(f"cn={team}" for team in groups)]
        return browser_of(provider.person(name, preferred_username=name, realm={"roles": roles}))

    with pytest.raises(Refusal, match="none of the groups"):
        with_groups(first, staff=())
    assert admin("query($name: String!) { user(name: $name) { id } }", name=name) is None
    with_groups(first, pinned, "unmapped")
    assert teams_of(admin, name) == {first, pinned}
    for team in (pinned, by_hand):
        weft(f"team add {team} {name}")
    earlier = Browser(hub)
    earlier.cookies.update(with_groups(second, by_hand).cookies)
    assert teams_of(admin, name) == {second, pinned, by_hand} and earlier.user == name
    with pytest.raises(Refusal, match="none of the groups"):
        with_groups(second, staff=())
    assert teams_of(admin, name) == {pinned, by_hand} and earlier.user is None


def test_not_even_an_admin_of_the_hub_gets_a_password_or_lasting_token_of_their_own(
    admin, provider, browser_of
):
    name = unique("operator")
    browser = browser_of(provider.person(preferred_username=name))
    grant(admin, f"user:{name}", "ADMIN", "hub")
    with pytest.raises(Refusal, match=r"FORBIDDEN.*through the provider"):
        set_password(browser.ask, "a few plain words")
    made = browser.ask("mutation($u: String!) { createToken(input: {user: $u}) { expiresAt } }", u=name)
    assert timedelta(days=29) < datetime.fromisoformat(made["expiresAt"]) - datetime.now(UTC) < timedelta(30)
    lifecycle(admin, "delete", f"user:{name}")


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(hub, provider):
    subject = provider.person(preferred_username=unique("analyst"))
    own, other = Browser(hub), Browser(hub)
    started = own.post(START)
    assert {"httponly", "samesite=strict"} < set(started.headers["Set-Cookie"].lower().split("; "))
    back = provider.authorize(started.json()["url"], sub=subject)
    others = provider.authorize(other.post(START).json()["url"], action="deny")
    for browser, brought, cause in (
        (other, back, "not begun in this browser"),
        (own, back | {"state": back["state"][:-1]}, "not begun in this browser"),
        (own, {"code": back["code"]}, "not begun in this browser"),
        (own, back | {"iss": "https://other.example"}, "another provider"),
        # A stolen code lacks its verifier.
        (
            other,
            back | {"state": httpx.URL(other.post(START).json()["url"]).params["state"]},
            "invalid_grant",
        ),
        (other, {"state": httpx.URL(other.post(START).json()["url"]).params["state"]} | others, "denied"),
    ):
        assert cause in browser.post(FINISH, json=brought).json()["message"] and browser.user is None
    for path in (START, FINISH):
        assert own.post(path, json=back, headers={"Origin": "https://other.example"}).status_code == 403

    other.cookies.update(own.cookies)
    assert own.post(FINISH, json=back).is_success
    assert "invalid_grant" in other.post(FINISH, json=back).json()["message"]
    assert back["code"] not in hub.log and back["state"] not in hub.log


def test_an_id_token_that_is_forged_or_meant_for_another_is_refused(provider, browser_of):
    subject = provider.person(preferred_username=unique("analyst"))
    own = RSAKey.import_key(provider.storage.jwk.as_dict(is_private=True))

    def signed(key=own, algorithm="RS256", **changes):
        header = {"alg": algorithm, "kid": own.kid, "unknown": 1}
        registry = jws.JWSRegistry(algorithms=[algorithm], strict_check_header=False)
        return lambda claims: jwt.encode(header, claims | changes, key, registry=registry)

    def unsigned(claims):
        parts = (urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": "none"}, claims))
        return ".".join([*(part.rstrip("=") for part in parts), ""])

    def sign_in_with(forge):
        provider.tampering["/oauth2/token"] = lambda granted: (
            granted
            | {"id_token": forge(json.loads(urlsafe_b64decode(granted["id_token"].split(".")[1] + "==")))}
        )
        return browser_of(subject)

    assert sign_in_with(signed()).user
    for forge, cause in (
        (signed(RSAKey.generate_key()), "bad_signature"),
        (signed(OctKey.import_key(own.as_dict()["n"]), "HS256"), "unsupported_algorithm"),
        (unsigned, "not valid"),
        (lambda claims: None, "not valid"),
        (signed(iss="https://other.example"), "iss"),
        (signed(aud="other"), "aud"),
        (signed(azp="other"), "azp"),
        (signed(nonce="other"), "nonce"),
        (signed(nonce=None), "nonce"),
        (signed(exp=1), "expired"),
        (signed(sub="a\0"), "subject"),
    ):
        with pytest.raises(Refusal, match=f"UNAUTHENTICATED.*{cause}"):
            sign_in_with(forge)


def test_the_hub_asks_only_where_it_may_and_names_what_is_wrong_with_the_provider(provider, browser_of):
    subject = provider.person(preferred_username=unique("analyst"))
    unlisted = provider.url.replace("127.0.0.1", "localhost")
    provider.configure(issuer=unlisted)
    provider.asked.clear()
    with pytest.raises(Refusal, match=r"FORBIDDEN.*weft outbound allow"):
        browser_of(subject)
    assert provider.asked == []

    provider.configure(readsUserInfo=True)
    for path, changes, cause in (
        (DISCOVERY, {"token_endpoint": f"{unlisted}/oauth2/token"}, "weft outbound allow"),
        (DISCOVERY, {"jwks_uri": f"{unlisted}/jwks"}, "weft outbound allow"),
        (DISCOVERY, {"userinfo_endpoint": f"{unlisted}/userinfo"}, "weft outbound allow"),
        (DISCOVERY, {"issuer": unlisted}, "calls itself"),
        (DISCOVERY, {"authorization_endpoint": "javascript:alert(1)"}, "must begin with https"),
        (DISCOVERY, {"padding": "x" * 2**20}, "at most 1 MiB"),
        ("/jwks", {"keys": [1]}, "not valid"),
        ("/userinfo", {"sub": "other"}, "someone else"),
    ):
        provider.tampering = {path: lambda answer, changes=changes: answer | changes}
        with pytest.raises(Refusal, match=cause):
            browser_of(subject)
    provider.tampering.clear()
    provider.set_secret("wrong")
    with pytest.raises(Refusal, match=r"invalid_client.*id and secret"):
        browser_of(subject)
    provider.set_secret(provider.client["client_secret"])
    with pytest.raises(Refusal, match=r"INVALID.*https"):
        provider.configure(issuer="http://id.example")
