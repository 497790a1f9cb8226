"""The outbox, against servers that are down, slow or unwilling, and hubs that die."""

import signal

import pytest
from aiosmtpd.smtp import AuthResult

from hub.jobs.alerts import outbox
from hub.secrets.certificates import identity_for
from tests.support.access import put
from tests.support.alerts import (
    Watched,
    alerts_of,
    settled,
    subscribe,
    tried,
    unsubscribe,
    use_mailbox,
)
from tests.support.hive import Fabric
from tests.support.hubs import Hub, unique, wait_for
from tests.support.receivers import Hooks, Mailbox
from tests.support.repos import Project


def failed_try(api, subscription, count=1):
    """The subscription's first alert, once that many tries have failed."""

    def found():
        alert = alerts_of(api, subscription)[0]
        return alert["tries"] >= count and alert["lastError"] and alert

    return wait_for(found)


def hurry(hub, subscription):
    statement = "UPDATE alerts SET next_try_at = now() WHERE subscription_id = $1 AND state = 'pending'"
    hub.sql(statement, int(subscription))


def mail_to(watched, address):
    return subscribe(watched.admin, watched.job, channel="EMAIL", target=address)


def test_servers_that_are_down_at_first_get_the_alert_once_they_are_up(hub, admin, project):
    hooks, mailbox = Hooks(), Mailbox()
    watched = Watched(project, Fabric(hub), hooks)
    use_mailbox(admin, mailbox)
    (by_hook, path), by_mail = watched.hook(), mail_to(watched, "ops@example.com")
    watched.fail()
    assert "cannot connect" in failed_try(admin, by_hook)["lastError"]
    assert "refused" in failed_try(admin, by_mail)["lastError"]
    with hooks, mailbox:
        outcomes = [settled(admin, one)[0] for one in (by_hook, by_mail)]
    assert all(alert["state"] == "SENT" and alert["tries"] > 1 for alert in outcomes)
    assert (len(hooks.posts[path]), len(mailbox.to("ops@example.com"))) == (1, 1)
    assert path not in f"{outcomes} {hub.log} {hub.sql('SELECT data FROM facts')}"


def test_waits_grow_up_to_a_limit_and_the_tries_run_out(hub, admin, watched, hooks):
    subscription, path = watched.hook()
    hooks.answers[path] = [503] * 100
    watched.fail()
    alert = int(failed_try(admin, subscription)["id"])
    for before, wait in ((5, 64), (50, 900)):
        hub.sql(
            "UPDATE alerts SET tries = $2, next_try_at = now(), last_error = NULL WHERE id = $1",
            alert,
            before,
        )
        assert failed_try(admin, subscription, before + 1)["lastError"] == "The webhook answered 503."
        ((left,),) = hub.sql("SELECT next_try_at - now() FROM alerts WHERE id = $1", alert)
        assert wait / 2 < left.total_seconds() <= wait
    hub.sql("UPDATE alerts SET tries = 104, next_try_at = now() WHERE id = $1", alert)
    assert settled(admin, subscription)[0]["state"] == "FAILED"
    assert len({post["id"] for post in hooks.posts[path]}) == 1


def test_a_silent_webhook_holds_no_transaction_and_no_other_alert(hub, admin, watched, hooks):
    (silent, silent_path), (quick, _) = watched.hook(), watched.hook()
    hooks.held.add(silent_path)
    for _ in range(3):
        watched.fail()
    assert [alert["state"] for alert in settled(admin, quick, 3)] == ["SENT"] * 3
    assert [(a["state"], a["tries"]) for a in alerts_of(admin, silent)] == [("PENDING", n) for n in (1, 0, 0)]
    assert hub.sql("SELECT FROM alerts WHERE subscription_id = $1 FOR UPDATE NOWAIT", int(silent))
    lease = alerts_of(admin, silent)[0]["nextTryAt"]
    wait_for(lambda: alerts_of(admin, silent)[0]["nextTryAt"] > lease)
    hooks.release.set()
    assert [(a["state"], a["tries"]) for a in settled(admin, silent, 3)] == [("SENT", 1)] * 3


def test_a_redirect_is_not_followed(admin, watched, hooks):
    subscription, path = watched.hook()
    hooks.answers[path] = [307]
    assert "follows no redirect" in tried(admin, subscription)["lastError"]
    assert list(hooks.posts) == [path]


def test_what_changed_since_subscribing_counts_at_the_next_try(hub, admin, watched, hooks):
    (disallowed, first), (ended, second) = watched.hook(), watched.hook()
    hooks.answers.update({first: [500] * 9, second: [500] * 9})
    watched.fail()
    for subscription in (disallowed, ended):
        failed_try(admin, subscription)
    put(admin, "hub", "outbound", {"allowed": [hooks.url + second]})
    unsubscribe(admin, ended)
    (refused,), (dropped,) = settled(admin, disallowed), settled(admin, ended)
    assert (refused["state"], dropped["state"]) == ("FAILED", "DROPPED")
    assert "weft outbound allow" in refused["lastError"] and first not in refused["lastError"]


def test_mail_is_tried_again_after_a_4xx_and_not_after_a_5xx(admin, watched, mailbox):
    mailbox.answers.update({"grey@example.com": ["451 Later"], "gone@example.com": ["550 No such user"]})
    grey, gone = mail_to(watched, "grey@example.com"), mail_to(watched, "gone@example.com")
    watched.fail()
    outcomes = [(a["state"], a["tries"], a["lastError"]) for one in (grey, gone) for a in settled(admin, one)]
    assert outcomes == [
        ("SENT", 2, "The mail server answered 451 'Later'."),
        ("FAILED", 1, "The mail server answered 550 'No such user'."),
    ]


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_password_goes_only_to_a_server_that_proves_its_name(hub, admin, watched, tmp_path, security):
    identity, secret, seen = identity_for("localhost", tmp_path / "authority.pem"), unique("smtp"), []

    def sign_in(server, session, envelope, mechanism, given):
        seen.append(given.password)
        return AuthResult(
            success=(given.login, given.password) == (b"weft", b"right-password"), handled=False
        )

    def attempt(password, **more):
        admin(
            "mutation($n: String!, $v: String!) { setSecret(input: {name: $n, value: $v}) { id } }",
            n=secret,
            v=password,
        )
        use_mailbox(
            admin, mailbox, security=security, username="weft", passwordSecret=f"secret:{secret}", **more
        )
        return tried(admin, mail_to(watched, "ops@example.com"))

    tls = {"tls_context" if security == "starttls" else "ssl_context": identity.context}
    with Mailbox(authenticator=sign_in, auth_require_tls=security == "starttls", **tls) as mailbox:
        assert "CERTIFICATE_VERIFY_FAILED" in attempt("right-password")["lastError"]
        assert seen == []
        assert (
            "refused the username or password"
            in attempt("wrong-password", authority=identity.authority)["lastError"]
        )
        assert attempt("right-password", authority=identity.authority)["state"] == "SENT"
    assert len(mailbox.envelopes) == 1
    assert "-password" not in f"{hub.log} {hub.sql('SELECT last_error FROM alerts')}"


def test_a_server_without_starttls_gets_nothing_in_plain_text(admin, watched, mailbox):
    use_mailbox(admin, mailbox, security="starttls")
    assert "STARTTLS" in tried(admin, mail_to(watched, "ops@example.com"))["lastError"]
    assert mailbox.envelopes == []


def test_a_flood_is_cut_off_and_the_last_alert_says_so(hub, admin, watched, hooks):
    subscription, path = watched.hook()
    watched.fail()
    columns = "subscription_id, user_id, line, run_id, run_status"
    copies = f"INSERT INTO alerts ({columns}) SELECT {columns} FROM alerts, generate_series(1, $2) WHERE subscription_id = $1"
    most = outbox.HOURLY_OF_A_SUBSCRIPTION
    hub.sql(copies, int(subscription), most + 4)
    assert [alert["state"] for alert in settled(admin, subscription)] == ["SENT"] * most + ["DROPPED"] * 5
    assert ["hourly limit" in post["text"] for post in hooks.posts[path]] == [False] * (most - 1) + [True]
    hub.sql(
        "UPDATE alerts SET admitted_at = admitted_at - interval '1 hour' WHERE subscription_id = $1",
        int(subscription),
    )
    watched.fail()
    assert settled(admin, subscription)[-1]["state"] == "SENT"


def test_two_hubs_send_each_alert_once_and_finish_what_a_killed_one_began(
    new_hub, hooks, tmp_path, monkeypatch
):
    usual, public = Hub.environment.fget, {"WEFT_PUBLIC_URL": "https://weft.example.com/a/"}
    monkeypatch.setattr(Hub, "environment", property(lambda hub: usual(hub) | public))
    first = new_hub().start()
    second = new_hub(home=first.home, database_url=first.database_url)
    second.log_file = tmp_path / "second.log"
    watched = Watched(Project(first, tmp_path), Fabric(first), hooks)
    interrupted, path = watched.hook()
    hooks.held.add(path)
    run = watched.fail()
    wait_for(lambda: hooks.posts[path])
    first.stop(signal.SIGKILL)
    hooks.release.set()

    second.start("--host", "127.0.0.2")
    hurry(second, interrupted)
    assert [(a["state"], a["tries"]) for a in settled(second.admin, interrupted)] == [("SENT", 2)]
    began, repeated = hooks.posts[path]
    assert began == repeated and began["url"] == f"https://weft.example.com/a/monitor/runs/{run}"
    assert second.admin("mutation { createSignInLink }").startswith("https://weft.example.com/a/#link=")

    first.start()
    made = [watched.hook() for _ in range(10)] + [watched.hook("JOB_LATE", lateAfterSeconds=1)]
    runs = [int(watched.fail()) for _ in range(5)]
    for subscription, path in made:
        settled(first.admin, subscription, 5)
        assert sorted(post["run"] for post in hooks.posts[path]) == runs
    assert "Traceback" not in first.log + second.log
