import pytest

from hub.workflows.editing import Editor
from tests.support.hubs import Refusal

W = "workflows/w"
FILES = {
    f"{W}/workflow.toml": '# paid\r\n[outputs.paid] # paid\r\ndataset = "shop.paid"\r\n[outputs.paid.checks]\r\nmin_rows = 1\r\n',
    f"{W}/steps/paid.sql": "SELECT * FROM shop.orders\n",
    f"{W}/steps/daily.sql": "\ufeff-- Größe of paid\r\nSELECT  Paid.day, 'paid' AS paid\r\nFROM `paid`  -- paid\r\n",
    f"{W}/steps/score.py": "def score(paid, daily):  # paid\n    return paid\n",
    f"{W}/tests/t/expected/paid.csv": "day\n",
}


@pytest.fixture
def edit(admin, project):
    project.save(FILES)

    def run(call):
        name, _, arguments = call.partition("(")
        admin(f'mutation {{ {name}(at: {{project: "{project.name}", workflow: "w"}}, {arguments} {{ id }} }}')
        return {
            path.removeprefix(f"{W}/"): text
            for path, text in project.files().items()
            if FILES.get(path) != text
        }

    return run


def graph(project):
    found = project.hub.admin(
        f'{{ workflow(project: "{project.name}", name: "w") {{ graph {{ steps {{ name reads writes }} faults {{ line }} }} }} }}'
    )
    assert found["graph"]["faults"] == []
    return {
        step["name"]: step["reads"] + [f"> {step['writes']}"] * bool(step["writes"])
        for step in found["graph"]["steps"]
    }


def test_a_rename_changes_every_use_and_not_one_other_byte(edit, project):
    assert edit('renameStep(name: "paid", newName: "settled")') == {
        "workflow.toml": '# paid\r\n[outputs.settled] # paid\r\ndataset = "shop.paid"\r\n[outputs.settled.checks]\r\nmin_rows = 1\r\n',
        "steps/settled.sql": "SELECT * FROM shop.orders\n",
        "steps/daily.sql": "\ufeff-- Größe of paid\r\nSELECT  settled.day, 'paid' AS paid\r\nFROM settled  -- paid\r\n",
        "steps/score.py": 'def score(paid="settled", daily="daily"):  # paid\n    return paid\n',
        "tests/t/expected/settled.csv": "day\n",
    }
    assert graph(project) == {
        "settled": ["shop.orders", "> shop.paid"],
        "daily": ["settled"],
        "score": ["daily", "settled"],
    }
    assert edit('renameStep(name: "score", newName: "rank")')["steps/rank.py"].startswith("def rank(paid=")


@pytest.mark.parametrize(
    "reader",
    [
        "SELECT a.n FROM @ WHERE EXISTS (SELECT 1 FROM h.z WHERE z.n = a.n)",
        "SELECT a.n FROM @ WHERE n IN (SELECT a.n FROM shop.a)",
        "SELECT a.s.x FROM @",
        "SELECT /*+ BROADCAST(a) */ n FROM @",
    ],
)
def test_a_renamed_step_keeps_its_old_name_as_an_alias_where_the_meaning_needs_it(reader):
    files = {f"{W}/steps/a.sql": b"SELECT 1", f"{W}/steps/b.sql": reader.replace("@", "a").encode()}
    assert Editor("w", files).rename("a", "z")[f"{W}/steps/b.sql"] == reader.replace("@", "z AS a")


def test_connecting_follows_full_qualifiers_and_annotations():
    sql, python = f"{W}/steps/a.sql", f"{W}/steps/b.py"
    editor = Editor("w", {sql: b"SELECT x.t.n FROM x.t", python: b'def b(a: "DataFrame"): ...'})
    assert editor.connect("a", "y.u", None) == {sql: "SELECT t.n FROM y.u AS t"}
    assert editor.connect("b", "y.u", None) == {python: 'def b(a: "DataFrame"="y.u"): ...'}


def test_steps_are_added_connected_changed_and_removed(edit, project):
    edit('addStep(name: "recent", text: "SELECT * FROM paid")')
    assert edit('connectStep(name: "daily", source: "recent")')["steps/daily.sql"].endswith(
        "FROM recent AS paid  -- paid\r\n"
    )
    edit('changeStep(name: "recent", text: "SELECT * FROM shop.other")')
    edit('removeStep(name: "score")')
    assert graph(project) == {
        "paid": ["shop.orders", "> shop.paid"],
        "recent": ["shop.other"],
        "daily": ["recent"],
    }


@pytest.mark.parametrize(
    ("call", "refusal"),
    [
        ('removeStep(name: "paid")', "CONFLICT.*daily, score, shop.paid"),
        ('connectStep(name: "paid", source: "daily")', "INVALID.*cycle"),
        ('connectStep(name: "score", source: "shop.x")', "INVALID.*Say which"),
        ('connectStep(name: "daily", source: "x; DROP")', "INVALID"),
        ('addStep(name: "../x", text: "SELECT 1")', "INVALID"),
        ('addStep(name: "Paid", text: "SELECT 1")', "ALREADY_EXISTS"),
        ('changeStep(name: "paid", text: "SELECT FROM WHERE")', "INVALID.*paid.sql:1:"),
        ('renameStep(name: "gone", newName: "x")', "NOT_FOUND"),
    ],
)
def test_an_edit_that_would_break_the_workflow_changes_nothing(edit, project, call, refusal):
    with pytest.raises(Refusal, match=refusal):
        edit(call)
    assert project.files() == FILES
