"""Which runs raise which alerts, and what those say."""

from tests.support.alerts import Watched, alerts_of, settled, subscribe, unsubscribe
from tests.support.hive import Fabric
from tests.support.hubs import wait_for
from tests.support.jobs import cancel, ended, resume, run_of, save_job


def pass_deadlines(hub, subscription):
    """As if each of its runs' time ran out just now."""
    hub.sql("UPDATE alert_deadlines SET due_at = now() WHERE subscription_id = $1", int(subscription))
    wait_for(lambda: not hub.sql("SELECT FROM alert_deadlines WHERE subscription_id = $1", int(subscription)))


def test_a_failure_is_mailed_and_posted_with_its_task_error_and_link(hub, admin, watched, hooks, mailbox):
    by_mail = subscribe(admin, watched.job, channel="EMAIL", target="ops@example.com")
    (by_hook, path), (completed, _) = watched.hook(), watched.hook("JOB_COMPLETED")
    error = "Größe <b>&</b> <!channel>\r\nBcc: x@example.org\r\n.\r\nlast"
    run = watched.fail(error)
    assert [settled(admin, one)[0]["state"] for one in (by_mail, by_hook)] == ["SENT", "SENT"]
    link = f"{hub.url}/monitor/runs/{run}"

    (message,) = mailbox.to("ops@example.com")
    # A subject of 70 to 77 characters is folded after the colon, and Python's parser keeps that space.
    assert message["Subject"].lstrip() == f"[Weft] {watched.job} failed on {watched.fabric.name} (run {run})"
    assert (message["From"], message["Bcc"], len(mailbox.envelopes)) == ("weft@example.com", None, 1)
    lines = message.get_content().splitlines()
    assert {"Task: load", f"Run: {link}", *(f"> {line}" for line in error.splitlines())} <= set(lines)

    (post,) = hooks.posts[path]
    expected = {"trigger": "JobFailed", "job": watched.job, "fabric": watched.fabric.name, "run": int(run)}
    assert post.items() >= (expected | {"task": "load", "error": error, "url": link, "isTest": False}).items()
    assert post["runDate"] == run_of(admin, run)["runDate"]
    assert "&lt;!channel&gt;" in post["text"]
    assert admin._http.get(link, headers={"Authorization": f"Bearer {admin.token}"}).is_success
    assert alerts_of(admin, completed) == []


def test_each_ending_raises_its_own_alert_and_a_cancelled_run_none(admin, watched):
    (failed, _), (completed, _) = watched.hook(), watched.hook("JOB_COMPLETED")
    run = watched.fail("First")
    resume(admin, run)
    watched.agent.do("failed", error="Second")
    resume(admin, run)
    watched.agent.do()
    cancel(admin, watched.start())
    assert [(a["runId"], a["error"]) for a in alerts_of(admin, failed)] == [(run, "First"), (run, "Second")]
    assert [(a["runId"], a["task"], a["error"]) for a in alerts_of(admin, completed)] == [(run, None, None)]


def test_a_subscription_covers_only_its_job_and_fabric_while_it_lasts(hub, admin, watched):
    here, _ = watched.hook(fabric=watched.fabric.name)
    there, _ = watched.hook(fabric=Fabric(hub).name)
    other_job, _ = watched.hook(subject=save_job(watched.project))
    unsubscribe(admin, gone := watched.hook()[0])
    watched.fail()
    assert [len(alerts_of(admin, one)) for one in (here, there, other_job, gone)] == [1, 0, 0, 0]


def test_a_lost_agent_is_told_though_the_retry_succeeds(hub, admin, project, hooks):
    watched = Watched(project, Fabric(hub), hooks, task='load\nretries = 1\nretry_delay = "0s"')
    (lost, path), (failed, _) = watched.hook("AGENT_LOST"), watched.hook()
    run = watched.start()
    watched.agent.leases.discard(watched.agent.claim()["lease"])
    hub.sql("UPDATE attempts SET expires_at = now() WHERE run_id = $1", int(run))
    settled(admin, lost)
    watched.agent.do()
    (task,) = ended(admin, run)["tasks"]
    assert [attempt["status"] for attempt in task["attempts"]] == ["LOST", "SUCCEEDED"]
    (post,) = hooks.posts[path]
    assert (post["trigger"], post["task"], post["error"]) == (
        "AgentLost",
        "load",
        task["attempts"][0]["error"],
    )
    assert alerts_of(admin, failed) == []


def test_runs_that_wait_for_an_agent_or_their_turn_are_late_once_each(hub, admin, watched, hooks):
    before = watched.start()
    late, path = watched.hook("JOB_LATE", lateAfterSeconds=1)
    after = watched.start()
    settled(admin, late, 2)
    told = {str(post["run"]): (post["status"], post["task"]) for post in hooks.posts[path]}
    assert told == {before: ("running", "load"), after: ("queued", None)}
    waiting = {str(post["run"]): post["waiting"] for post in hooks.posts[path]}
    assert "No agent is connected" in waiting[before] and "concurrent runs" in waiting[after]

    watched.agent.do("failed", error="Slow and wrong")
    resume(admin, before)
    pass_deadlines(hub, late)
    assert len(alerts_of(admin, late)) == 2


def test_a_run_is_late_unless_it_succeeded_or_was_cancelled_in_time(hub, admin, watched):
    late, _ = watched.hook("JOB_LATE", lateAfterSeconds=3600)
    watched.start()
    watched.agent.do()
    cancel(admin, watched.start())
    failed, slow = watched.fail("Wrong"), watched.start()
    watched.agent.do()
    # It ended after its deadline, and before any hub looked.
    hub.sql("UPDATE runs SET ended_at = now() + interval '1 hour' WHERE id = $1", int(slow))
    running = watched.start()
    watched.agent.claim()
    assert alerts_of(admin, late) == []
    pass_deadlines(hub, late)
    told = {alert["runId"]: (alert["task"], alert["error"]) for alert in alerts_of(admin, late)}
    assert told == {failed: ("load", "Wrong"), slow: (None, None), running: ("load", None)}


def test_a_schedules_subscription_covers_its_own_runs_from_their_slots(hub, admin, watched, hooks):
    given = {"job": watched.job, "name": "often", "fabric": watched.fabric.name, "cron": "* * * * * ?"}
    schedule = f"{watched.job}/often"
    admin(
        "mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }",
        input=given | {"isPaused": True},
    )
    failed, path = watched.hook(subject=schedule)
    late, _ = watched.hook("JOB_LATE", subject=schedule, lateAfterSeconds=3600)
    of_job, _ = watched.hook()
    watched.fail()
    admin(f'mutation {{ resumeSchedule(schedule: "{schedule}") {{ id }} }}')
    assignment = watched.agent.claim()
    admin(f'mutation {{ pauseSchedule(schedule: "{schedule}") {{ id }} }}')
    watched.agent.finish(assignment, "failed", error="By the clock")

    assert [alert["error"] for alert in settled(admin, failed)] == ["By the clock"]
    assert (hooks.posts[path][0]["schedule"], len(alerts_of(admin, of_job))) == ("often", 2)
    times = "SELECT due_at - slot FROM alert_deadlines JOIN runs ON id = run_id WHERE subscription_id = $1"
    assert {row[0].total_seconds() for row in hub.sql(times, int(late))} == {3600}
