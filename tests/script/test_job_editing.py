"""An edit of a job's file changes what it says, and nothing else."""

import re
import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from hub.workflows.job_editing import with_changed_task, with_settings, with_task, without_task

BY_HAND = """\
# Nightly.
timeout = "2h"   # generous

[parameters]
region = 'eu'  # or us
day = 2031-04-09

# First.
[[tasks]]
name = "a"
sql = '''
[[tasks]]
# in a text
'''

# Second.
[[tasks]]
name   = "b"
python = "pass"  # for now
[tasks.parameters]
n = 1

# Third.
[[tasks]]
name = "c"
job = "other"
# The end.
"""
OTHER_LAYOUTS = [
    'parameters.x = 1\ntasks = [{name = "a", sql = "x"}] # Kept',
    '[[tasks]]\nname = "a"\n# Kept\n[parameters]\nx = 1\n[[tasks]]\nname = "b"\nparameters.x = 1',
    '  [["tasks"]]\n  name = "a"\n\n  # Kept\n  [[ tasks ]]\n  name = "b"\n  parameters = { x = 1 }\n',
]
texts = (
    st.lists(st.sampled_from([*"\"'\\\n\r\t\0\x1b\x7f #[]=é😀\u2028", '"""', "'''"])).map("".join) | st.text()
)


def comments(text):
    return re.findall(r"# .*", text)


def test_each_edit_keeps_the_comments_and_the_layout():
    assert (
        with_task(BY_HAND, {"name": "d", "sql": "x\n"})
        == BY_HAND + "\n[[tasks]]\nname = \"d\"\nsql = '''\nx\n'''\n"
    )
    assert with_settings(BY_HAND, {"timeout": "3h"}) == BY_HAND.replace("2h", "3h")
    assert with_settings(BY_HAND, {"parameters": {"region": "us"}}) == BY_HAND.replace("'eu'", '"us"')
    assert with_changed_task(BY_HAND, "a", {"retries": 2}) == BY_HAND.replace(
        "'''\n\n", "'''\nretries = 2\n\n"
    )
    second = BY_HAND[BY_HAND.index("# Second.") : BY_HAND.index("# Third.")]
    assert without_task(BY_HAND, "b") == BY_HAND.replace(second, "# Second.\n")
    assert comments(without_task(BY_HAND, "c")) == comments(BY_HAND)


@settings(max_examples=100)
@given(
    st.sampled_from([BY_HAND, BY_HAND.replace("\n", "\r\n"), "", "# Kept", *OTHER_LAYOUTS]),
    st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from(["put", "drop", "set"]), texts), max_size=5),
)
def test_any_text_survives_any_series_of_edits(text, edits):
    kept = re.findall("# (?:Kept|Second|Third|The end)", text)
    for name, action, value in edits:
        wanted = tomllib.loads(text)
        tasks = wanted.setdefault("tasks", [])
        task = next((one for one in tasks if one["name"] == name), None)
        changes = {"description": value, "parameters": {"p": value, "on": True}}
        if action == "set":
            text, task = with_settings(text, changes), wanted
        elif task is None:
            text = with_task(text, {"name": name} | changes)
            tasks.append(task := {"name": name})
        elif action == "drop":
            text = without_task(text, name)
            tasks.remove(task)
        else:
            text = with_changed_task(text, name, changes)
        task.update(changes | {"parameters": task.get("parameters", {}) | changes["parameters"]})
        assert {"tasks": []} | tomllib.loads(text) == wanted
        assert all(comment in text for comment in kept)
