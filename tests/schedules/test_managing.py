"""Settings are checked early, and nobody gains rights by a schedule."""

import pytest

from tests.support.access import create, grant, lifecycle, put, read, revoke, user_with
from tests.support.hubs import Refusal, unique
from tests.support.schedules import backfill, change, look, schedule, switch


@pytest.fixture
def robot(admin, project, fabric):
    made = create(admin, "User", isService=True)
    grant(admin, made, "use", project.id)
    grant(admin, made, "use", fabric.id)
    return made


@pytest.fixture
def owner(hub, project, fabric):
    return user_with(hub, ("admin", project.id), ("use", fabric.id))


@pytest.mark.parametrize(
    ("given", "refusal"),
    [
        ({"cron": "0 61 * * *"}, "INVALID: .* hour"),
        ({"cron": ""}, "INVALID: .* not a cron"),
        ({"cron": "0 0 30 2 *"}, "INVALID: .* no time to come"),
        ({"cron": None}, "INVALID: .* Give one"),
        ({"zone": "Moon"}, "INVALID: .* time zone"),
        ({"parameters": {"colour": "red"}}, "INVALID: .*colour"),
        ({"parameters": {"limit": "many"}}, "INVALID: .*limit"),
        ({"parameters": [1]}, "INVALID: Parameters are"),
        ({"schema": "a b"}, "INVALID: .* schema name"),
        ({"partition": "day=1"}, "INVALID: .* dataset"),
        ({"runAs": "nobody"}, "NOT_FOUND"),
        ({"afterDataset": "no.such"}, "NOT_FOUND"),
    ],
)
def test_bad_settings_are_refused_when_made_and_when_changed(admin, fabric, job, given, refusal):
    with pytest.raises(Refusal, match=refusal):
        schedule(admin, job, fabric, **given)
    with pytest.raises(Refusal, match=refusal):
        change(admin, schedule(admin, job, fabric), **given)


def test_a_new_trigger_replaces_the_old_one(admin, fabric, job, dataset):
    made = schedule(admin, job, fabric, afterDataset=dataset, partition="region=eu")
    with pytest.raises(Refusal, match="never rest"):
        change(admin, made, afterJob=job)
    with pytest.raises(Refusal, match="key=value"):
        change(admin, made, partition="eu")
    change(admin, made, cron="@yearly")
    settings = look(admin, made, "scheduling { cron partition afterDataset { id } }")
    assert settings == {"cron": "@yearly", "partition": None, "afterDataset": None}


def test_a_null_user_is_the_caller(admin, fabric, job, robot):
    made, changed = (schedule(admin, job, fabric, runAs=user, cron="@yearly") for user in (None, robot))
    change(admin, changed, runAs=None)
    for one in (made, changed):
        assert look(admin, one, "scheduling { runAs { name } }") == {"runAs": {"name": "admin"}}


def test_acting_as_a_service_account_takes_use_on_it(admin, fabric, job, robot, owner):
    made, deleted = (schedule(admin, job, fabric, runAs=robot, cron="@yearly") for _ in range(2))
    lifecycle(admin, "delete", deleted)
    own = schedule(owner, job, fabric)
    switch(owner, "pause", made)
    attempts = [
        lambda: schedule(owner, job, fabric, runAs=robot),
        lambda: change(owner, own, runAs=robot),
        lambda: change(owner, made, parameters={"region": "us"}),
        lambda: switch(owner, "resume", made),
        lambda: backfill(owner, made, "2021-01-01", "2021-01-01"),
        lambda: lifecycle(owner, "undelete", deleted),
        lambda: change(owner, made, runAs=owner.name),
    ]
    for attempt in attempts:
        with pytest.raises(Refusal, match=r"FORBIDDEN: .* may not act as"):
            attempt()
    grant(admin, owner.id, "use", robot)
    assert all(attempt() for attempt in attempts)


def test_acting_as_a_person_takes_an_admin_of_the_hub(hub, admin, project, fabric, job, owner):
    person = user_with(hub, ("use", project.id), ("use", fabric.id))
    grant(admin, owner.id, "admin", person.id)
    with pytest.raises(Refusal, match="may not act as"):
        schedule(owner, job, fabric, runAs=person.name)
    assert schedule(admin, job, fabric, runAs=person.name)


def test_the_aspect_is_no_way_round(admin, fabric, job, robot, owner):
    made = schedule(admin, job, fabric, runAs=robot)
    document = read(admin, made, "scheduling")["document"]
    change(admin, made, runAs=owner.name)
    for attempt in (
        lambda: put(owner, made, "scheduling", document),
        lambda: owner(
            'mutation($id: ID!) { revertAspect(entity: $id, name: "scheduling", version: 1) { at } }', id=made
        ),
        lambda: owner('mutation($id: ID!) { removeAspect(entity: $id, name: "scheduling") { at } }', id=made),
    ):
        with pytest.raises(Refusal, match="updateSchedule"):
            attempt()


def test_undeleting_a_project_leaves_other_users_schedules_paused(admin, project, fabric, job, robot, owner):
    others, own = schedule(admin, job, fabric, runAs=robot), schedule(owner, job, fabric)
    lifecycle(owner, "delete", project.id)
    lifecycle(owner, "undelete", project.id)
    assert look(admin, others, "scheduling { isPaused }") == {"isPaused": True}
    assert [len(look(admin, one, "nextFireTimes")) for one in (others, own)] == [0, 1]


def test_its_user_must_be_able_to_run_the_job_and_read_what_it_follows(admin, fabric, job, robot, dataset):
    with pytest.raises(Refusal, match=r"FORBIDDEN: .* `read` on dataset"):
        schedule(admin, job, fabric, runAs=robot, afterDataset=dataset)
    grant(admin, robot, "read", dataset, fabric.name)
    made = schedule(admin, job, fabric, runAs=robot, afterDataset=dataset)
    assert look(admin, made, "fault") is None
    revoke(admin, robot, "use", fabric.id)
    assert "lacks `use` on fabric" in look(admin, made, "fault")
    with pytest.raises(Refusal, match="lacks `use` on fabric"):
        schedule(admin, job, fabric, runAs=robot)


def test_one_who_may_only_run_a_job_manages_their_own_schedules_alone(hub, admin, project, fabric, job):
    user = user_with(hub, ("use", project.id), ("use", fabric.id))
    others, own = schedule(admin, job, fabric), schedule(user, job, fabric)
    with pytest.raises(Refusal, match="NOT_FOUND"):
        switch(user, "pause", others)
    grant(admin, user.id, "use", others)
    assert (look(user, others, "nextFireTimes"), look(user, others, "scheduling { cron }")) == ([], None)
    assert switch(user, "pause", own)
    assert lifecycle(user, "delete", own)["deletedAt"]


def test_the_commands(weft, fabric, job):
    name = f"{job}/{unique('daily')}"
    options = f"--fabric {fabric.name} --zone europe/berlin --param region=us --schema shop --paused"
    assert "paused" in weft(f"schedule create {name} --cron '0 6 1 1 *' {options}")
    assert "-01-01 06:00:00 CET" in weft(f"schedule resume {name}")
    assert name in weft(f"schedule list {job}")
    assert "region=us" in weft(f"schedule show {name}")
    settings = weft(f"schedule set {name} --schema '' --param '' --json")["scheduling"]
    assert (settings["schemaName"], settings["parameters"], settings["zone"]) == (None, {}, "Europe/Berlin")
    assert weft(f"schedule pause {name} --json")["nextFireTimes"] == []
    runs = weft(f"schedule backfill {name} --from 2020-01-01 --to 2021-06-01 --json")
    assert [run["slot"] for run in runs] == ["2020-01-01T05:00:00+00:00", "2021-01-01T05:00:00+00:00"]
    runs = weft(f"job backfill {job} --fabric {fabric.name} --from 2020-02-28 --to 2020-03-01 --json")
    assert [run["runDate"] for run in runs] == ["2020-02-28", "2020-02-29", "2020-03-01"]
    assert "Sun 2021-03-14 03:00:00 EDT" in weft(
        "schedule times '30 2 * * *' --zone america/new_york --after 2021-03-13T12:00Z"
    )
    weft(f"schedule delete {name}")
    assert weft(f"schedule list {job} --json") == []
    weft(f"schedule undelete {name}")
    assert len(weft(f"schedule list {job} --json")) == 1
