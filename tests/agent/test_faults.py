"""Agents and hubs that are killed, frozen or stopped while a real Spark runs a task."""

import os
import signal
from pathlib import Path

import httpx
import pytest

from hub.agent.processes import family_of
from tests.support.agents import alive, attempts_of, default_cluster, lingering, noted_in, python, set_cluster
from tests.support.hive import Fabric
from tests.support.hubs import wait_for
from tests.support.jobs import cancel, ended, log_of, run_of, save_job, start
from tests.support.layers import COUNT_BY_URL
from tests.support.repos import Project
from tests.support.streams import Stream

RETRIES = 'retries = 1\nretry_delay = "0s"'


def built_in_agents(hub):
    pids = family_of(hub.process.pid)
    return [pid for pid in pids if b"--built-in" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def test_kill_9_of_the_agent_ends_its_spark_before_another_retries(
    hub, admin, project, fabric, new_agent, tmp_path
):
    events = tmp_path / "events"
    set_cluster(admin, fabric, start=f"echo start >> {events}", stop=f"sleep 1; echo stop >> {events}")
    first = new_agent(fabric)
    run_id = start(admin, save_job(project, python("lingers", lingering(tmp_path / "pids"), RETRIES)), fabric)
    noted_in(tmp_path / "pids")
    second, family = new_agent(fabric), family_of(first.process.pid)
    first.stop(signal.SIGKILL)

    # Well within the lease. The retry fails if a process of the first attempt is alive.
    done = ended(admin, run_id, 90)
    assert [(one["status"], one["agent"]["name"]) for one in attempts_of(done)] == [
        ("LOST", first.name),
        ("SUCCEEDED", second.name),
    ]
    assert not alive(family) and not list(first.scratch.iterdir())
    wait_for(lambda: events.read_text().split() == ["start", "stop", "start", "stop"])
    wait_for(lambda: not default_cluster(admin, fabric)["running"])
    [(lease,)] = hub.sql("SELECT lease::text FROM attempts WHERE run_id = $1 AND number = 1", int(run_id))
    late = {"lease": lease, "status": "succeeded"}
    assert httpx.post(f"{hub.url}/api/v1/agent/finish", json=late, trust_env=False).status_code == 409


def test_a_frozen_agents_task_ends_within_its_lease(new_hub, new_agent, tmp_path):
    hub = new_hub(WEFT_LEASE_SECONDS="6").start()
    fabric, project = Fabric(hub), Project(hub, tmp_path)
    set_cluster(hub.admin, fabric)
    agent = new_agent(fabric)
    run_id = start(hub.admin, save_job(project, python("lingers", lingering(tmp_path / "pids"))), fabric)
    pids = noted_in(tmp_path / "pids")
    agent.process.send_signal(signal.SIGSTOP)
    done = ended(hub.admin, run_id)
    assert not alive(pids)
    assert (done["status"], attempts_of(done)[0]["status"]) == ("FAILED", "LOST")

    agent.process.send_signal(signal.SIGCONT)
    set_cluster(hub.admin, fabric, start="exit 9")
    assert "status 9" in ended(hub.admin, start(hub.admin, save_job(project), fabric))["error"]
    assert run_of(hub.admin, run_id) == done


def test_an_endless_task_blocks_no_other_and_a_cancel_ends_all_of_it(
    admin, project, fabric, new_agent, tmp_path
):
    new_agent(fabric)
    endless = start(admin, save_job(project, python("lingers", lingering(tmp_path / "pids"))), fabric)
    other = start(admin, save_job(project, 'other\nscala = "println(spark.range(7).count * 6)"'), fabric)
    pids, done = noted_in(tmp_path / "pids"), ended(admin, other, 180)
    assert done["status"] == "SUCCEEDED" and "42\n" in log_of(admin, other)
    assert attempts_of(done)[0]["application"].startswith("local-")
    assert alive(pids) == pids
    cancel(admin, endless)
    assert ended(admin, endless)["status"] == "CANCELLED"
    assert not alive(pids)


def test_kill_9_of_the_hub_lets_the_built_in_agent_finish_and_tell_the_next_hub(new_hub, tmp_path):
    hub = new_hub().start("--agent")
    fabric, project = Fabric(hub), Project(hub, tmp_path)
    set_cluster(hub.admin, fabric)
    assert not built_in_agents(hub)
    code = f"""
import os
assert not {{"WEFT_DATABASE_URL", "WEFT_HOME"}} & set(os.environ)
spark.sql("CREATE TABLE before (n int) USING parquet")
{lingering(tmp_path / "pids")}
open("{tmp_path}/went on", "w").close()
spark.sql("INSERT INTO before VALUES (1)")
"""
    run_id = start(hub.admin, save_job(project, python("lingers", code)), fabric)
    pids, orphans = noted_in(tmp_path / "pids"), built_in_agents(hub)
    hub.stop(signal.SIGKILL)
    (tmp_path / "pids").unlink()
    wait_for((tmp_path / "went on").exists)
    hub.start("--agent")
    done = ended(hub.admin, run_id, 90)
    assert [(one["status"], one["written"]) for one in attempts_of(done)] == [
        ("SUCCEEDED", [{"dataset": {"name": "default.before"}, "rows": 1}])
    ]
    wait_for(lambda: not alive([*orphans, *pids]))


@pytest.fixture
def starting(new_hub, tmp_path):
    """A hub whose built-in agent runs a cluster's start command that never ends, and that command's id."""
    hub = new_hub(WEFT_LEASE_SECONDS="5").start("--agent")
    fabric, file = Fabric(hub), tmp_path / "pid"
    set_cluster(
        hub.admin,
        fabric,
        start=f"env > {tmp_path}/env; echo $$ > {file}.new; mv {file}.new {file}; sleep 600",
    )
    run_id = start(hub.admin, save_job(Project(hub, tmp_path), f"waits\n{RETRIES}"), fabric)
    return hub, run_id, noted_in(file)


def test_the_built_in_agent_is_started_again_and_reports_before_its_hub_stops(starting, tmp_path):
    hub, _, first = starting
    assert "WEFT_DATABASE_URL" not in (tmp_path / "env").read_text()
    (tmp_path / "pid").unlink()
    os.kill(*built_in_agents(hub), signal.SIGKILL)
    second, agents = noted_in(tmp_path / "pid"), built_in_agents(hub)
    assert hub.stop() == 0
    assert not alive([*first, *second, *agents])
    assert [error for (error,) in hub.sql("SELECT error FROM attempts ORDER BY number")] == [
        "The agent died while it ran the task.",
        "The agent was stopped while it ran the task.",
    ]


def test_the_built_in_agent_ends_with_its_leases_if_no_hub_comes(starting):
    hub, _, _ = starting
    family = family_of(hub.process.pid)
    hub.stop(signal.SIGKILL)
    wait_for(lambda: not alive(family))


def test_a_speed_layer_does_not_keep_the_agent_of_a_killed_hub(new_hub, tmp_path):
    hub = new_hub().start("--agent")
    fabric, file = Fabric(hub), tmp_path / "pid"
    set_cluster(hub.admin, fabric, start=f"echo $$ > {file}.new; mv {file}.new {file}; sleep 600")
    Stream(hub.admin, fabric.name).view("by_url", COUNT_BY_URL)
    first = [*noted_in(file), *built_in_agents(hub)]
    hub.stop(signal.SIGKILL)
    file.unlink()
    hub.start("--agent")
    wait_for(lambda: not alive(first))
    assert alive(noted_in(file))


def test_an_agent_rides_out_a_hub_that_is_down_and_ends_when_its_token_does(new_hub, new_agent, tmp_path):
    hub = new_hub().start()
    fabric, project = Fabric(hub), Project(hub, tmp_path)
    set_cluster(hub.admin, fabric, start="exit 9")
    agent = new_agent(fabric)
    hub.stop()
    wait_for(lambda: "keeps trying" in agent.log)
    hub.start("--port", hub.url.rpartition(":")[2])
    assert "status 9" in ended(hub.admin, start(hub.admin, save_job(project), fabric))["error"]
    hub.cli("agent", "register", agent.name, "--fabric", fabric.name)
    assert agent.process.wait(60) == 1
    assert "UNAUTHENTICATED" in agent.log
