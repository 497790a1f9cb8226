"""Schedules that follow a job or a dataset."""

from datetime import UTC, datetime

import pytest

from tests.support.access import grant, revoke, user_with
from tests.support.hive import Fabric, new_database, partition, put_file, table
from tests.support.hubs import wait_for
from tests.support.jobs import FakeAgent, cancel, save_job, start
from tests.support.repos import Project
from tests.support.schedules import dates, fired, look, schedule, settle, switch
from tests.support.streams import Stream, page_view


@pytest.fixture
def agent(hub, fabric):
    return FakeAgent(hub, fabric)


@pytest.fixture
def plain(hms, db):
    hms.create_table(table(db, "plain"))
    return f"{db}.plain"


def write_to(hms, name, file):
    put_file(hms.get_table(*name.split(".")).sd.location, file)


def test_only_a_success_on_its_fabric_fires_it_and_passes_on_its_date(
    hub, admin, project, fabric, job, agent
):
    upstream, elsewhere = save_job(project), Fabric(hub)
    made = schedule(admin, job, fabric, afterJob=upstream)
    start(admin, upstream, elsewhere)
    FakeAgent(hub, elsewhere).do()
    start(admin, upstream, fabric)
    agent.do("failed")
    switch(admin, "pause", made)
    start(admin, upstream, fabric)
    agent.do()
    switch(admin, "resume", made)
    start(admin, upstream, fabric, runDate="2021-05-06")
    agent.do()
    settle(hub)
    assert [(run["cause"], str(run["run_date"])) for run in fired(hub, made)] == [("event", "2021-05-06")]


def test_a_burst_folds_into_one_queued_run_for_each_date(hub, admin, project, fabric, job, agent):
    upstream = save_job(project)
    made = schedule(admin, job, fabric, afterJob=upstream)
    start(admin, job, fabric)
    assert agent.claim()
    for day in ("01", "01", "02", "01"):
        start(admin, upstream, fabric, runDate=f"2021-05-{day}")
        agent.do()
        settle(hub)
    assert dates(hub, made) == ["2021-05-01", "2021-05-02"]


def test_jobs_that_trigger_each_other_go_round_once(hub, admin, project, fabric, job, agent, hms, plain):
    other = save_job(project)
    there, back = (
        schedule(admin, other, fabric, afterDataset=plain),
        schedule(admin, job, fabric, afterJob=other),
    )
    start(admin, job, fabric)
    for lap in range(3):
        task = agent.claim()
        assert (other if lap == 1 else job).endswith(task["job"])
        if lap != 1:
            write_to(hms, plain, f"part-{lap}")
        agent.finish(task, written={} if lap == 1 else {plain: 1})
    settle(hub)
    assert (len(fired(hub, there)), len(fired(hub, back))) == (1, 1)
    assert look(admin, there, "audit { nodes { action } }")["nodes"][0] == {"action": "loop_stopped"}


def test_a_task_that_goes_on_after_its_write_fires_one_run(
    hub, admin, project, fabric, job, agent, hms, plain
):
    writer = save_job(project)
    made = schedule(admin, job, fabric, afterDataset=plain)

    # The first time, nothing says whose files these are.
    start(admin, writer, fabric)
    task = agent.claim()
    write_to(hms, plain, "part-1")
    settle(hub)
    agent.finish(task, written={plain: 1})
    settle(hub)
    (first,) = fired(hub, made)
    cancel(admin, first["id"])

    start(admin, writer, fabric, runDate="2021-05-06")
    task = agent.claim()
    write_to(hms, plain, "part-2")
    has_settled = (
        "SELECT 1 FROM schedule_signs JOIN schedule_watches USING (dataset_id) WHERE looked_at > at + '3 s'"
    )
    wait_for(lambda: agent.renew() and hub.sql(has_settled), 20)
    agent.finish(task, written={plain: 1})
    settle(hub)
    assert dates(hub, made)[1:] == ["2021-05-06"]


def test_a_job_that_dies_after_writing_what_it_follows_does_not_loop(hub, admin, fabric, job, agent, hms, db):
    hms.create_table(table(db, "t", keys="n int"))
    made = schedule(admin, job, fabric, afterDataset=f"{db}.t")
    hms.add_partition(partition(db, "t", "1"))
    task = agent.claim()
    fabric.connect(task["token"]).add_partition(partition(db, "t", "2"))
    wait_for(lambda: hub.sql("SELECT 1 FROM schedule_signs WHERE suspects <> '{}'"))
    agent.finish(task, "lost")
    settle(hub)
    assert len(fired(hub, made)) == 1


def test_a_partition_gives_its_date_and_may_be_chosen_by_its_values(hub, admin, fabric, job, hms, db):
    hms.create_table(table(db, "t", keys="region string, day string"))
    every = schedule(admin, job, fabric, afterDataset=f"{db}.t")
    some = schedule(admin, job, fabric, afterDataset=f"{db}.t", partition="Region=eu")
    hms.add_partitions([partition(db, "t", "eu", "2021-05-01"), partition(db, "t", "us", "2021-05-02")])
    hms.add_partition(partition(db, "t", "us", "20210503"))
    settle(hub)
    assert (dates(hub, every), dates(hub, some)) == (["2021-05-02", "2021-05-03"], ["2021-05-01"])


def test_earlier_writes_and_those_that_its_user_may_not_read_fire_nothing(
    hub, admin, project, fabric, job, hms, plain
):
    user = user_with(hub, ("use", project.id), ("use", fabric.id), ("read", f"dataset:{plain}"))
    witness = schedule(admin, job, fabric, afterDataset=plain)
    write_to(hms, plain, "part-1")
    made = schedule(user, job, fabric, afterDataset=plain)
    settle(hub)
    revoke(admin, user.id, "read", f"dataset:{plain}")
    write_to(hms, plain, "part-2")
    settle(hub)
    assert fired(hub, witness)
    assert not fired(hub, made)
    grant(admin, user.id, "read", f"dataset:{plain}")
    write_to(hms, plain, "part-3")
    settle(hub)
    assert len(fired(hub, made)) == 1


def test_outside_the_roots_a_switch_of_folder_fires_it_and_a_comment_does_not(
    hub, admin, fabric, job, hms, db, tmp_path
):
    hms.create_table(table(db, "t", location=tmp_path / "old", kind="EXTERNAL_TABLE"))
    made, stored = schedule(admin, job, fabric, afterDataset=f"{db}.t"), hms.get_table(db, "t")
    stored.parameters["comment"] = "Orders"
    hms.alter_table(db, "t", stored)
    settle(hub)
    assert not fired(hub, made)
    stored.sd.location = str(tmp_path / "new")
    hms.alter_table(db, "t", stored)
    settle(hub)
    assert len(fired(hub, made)) == 1


def test_each_write_of_stock_spark_fires_one_run_and_nothing_else_does(
    hub, admin, project, spark, spark_fabric
):
    db = new_database(spark_fabric.connect())
    tables = {
        "plain": "USING parquet",
        "text": "STORED AS textfile",
        "parted": "USING parquet PARTITIONED BY (day)",
        "saved": "USING parquet",
    }
    made = {}
    for name, form in tables.items():
        spark.sql(f"CREATE TABLE {db}.{name} (id int, day string) {form}")
        # With no such cluster each run ends at once, so none has another folded into it.
        made[name] = schedule(
            admin, save_job(project, head='cluster = "none"'), spark_fabric, afterDataset=f"{db}.{name}"
        )
    rows = spark.sql("SELECT 1 AS id, '2021-05-01' AS day")

    def after(*statements, mode=None):
        """The dates of the new runs."""
        before = {name: len(fired(hub, one)) for name, one in made.items()}
        for name in tables:
            if mode and name == "saved":
                rows.write.mode(mode).saveAsTable(f"{db}.{name}")
                continue
            for statement in statements:
                spark.sql(statement.format(f"{db}.{name}"))
        settle(hub)
        new = {name: fired(hub, one)[before[name] :] for name, one in made.items()}
        today = datetime.now(UTC).date()
        return {
            name: ["today" if (today - run["run_date"]).days <= 1 else str(run["run_date"]) for run in runs]
            for name, runs in new.items()
            if runs
        }

    each = {"plain": ["today"], "text": ["today"], "parted": ["2021-05-01"], "saved": ["today"]}
    assert after("INSERT INTO {} VALUES (1, '2021-05-01')", mode="overwrite") == each
    assert after("INSERT INTO {} VALUES (2, '2021-05-01')", mode="append") == each
    assert after("COMMENT ON TABLE {} IS 'Orders'", "ANALYZE TABLE {} COMPUTE STATISTICS NOSCAN") == {}
    assert after("INSERT OVERWRITE {} VALUES (3, '2021-05-01')") == each
    assert after("TRUNCATE TABLE {}") == {}


def test_two_hubs_fire_each_event_once(two_hubs):
    first, second = two_hubs
    fabric, project = Fabric(first), Project(first, None)
    # With room for every run to begin, no second run is hidden by being folded.
    upstream, job = save_job(project), save_job(project, head="max_concurrent_runs = 50")
    made = schedule(first.admin, job, fabric, afterJob=upstream)
    agent, days = FakeAgent(first, fabric), [f"2021-05-0{day}" for day in range(1, 9)]
    for day in days:
        start(first.admin, upstream, fabric, runDate=day)
        while not upstream.endswith(agent.do()["job"]):
            pass
    settle(second)
    assert dates(second, made) == days


def test_an_append_to_a_stream_is_a_write_unless_all_are_repeats(hub, admin, fabric, job):
    stream = Stream(admin, fabric.name)
    stream.append([page_view(1)])
    made = schedule(admin, job, fabric, afterDataset=stream.name)
    stream.append([page_view(1, at="2031-04-08T08:00Z")])
    stream.append([page_view(2)])
    settle(hub)
    assert dates(hub, made) == ["2031-04-09"]
