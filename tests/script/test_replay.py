"""What is run again in each statement's new session."""

from hub.script.replay import Replay
from hub.workflows.language.parsing import parse

A, B = "create temp view a as select * from staging", "create temp view b as select * from a"


def setup(earlier, text):
    replay = Replay()
    for statement in parse("s", ";".join(earlier)):
        replay.note(statement, "db")
    return replay.setup_for(text, "db")


def test_a_statement_gets_the_settings_and_only_the_views_that_it_needs():
    earlier = [A, "set x = 1", "set x", "insert into t table a", B, "create view c as select 1"]
    assert setup(earlier, "table c") == ["set x = 1"]
    assert setup(earlier, "table `B`") == setup(earlier, "show views") == [A, "set x = 1", B]


def test_a_drop_is_never_run_again_since_it_could_reach_a_real_table():
    assert setup([A, "drop table a", "drop table a", "alter view a as select 1"], "table a") == []
    assert setup([A, "drop table db.a", "drop table a.x"], "table a") == [A]


def test_a_view_that_is_defined_anew_comes_before_those_that_use_it():
    new = "create or replace temporary view a as select 2 b2"
    assert setup([A, B, new], "table b") == setup([A, B, "drop view a", new], "table b") == [new, B]
    assert setup([A, "alter view a rename to z"], "table z") == [A, "alter view a rename to z"]


def test_each_is_made_again_in_its_own_schema():
    replay = Replay()
    replay.note(*parse("s", "create global temp view g as table t"), "one")
    assert replay.setup_for("table global_temp.g", "two") == [
        "USE `one`",
        "create global temp view g as table t",
        "USE `two`",
    ]
