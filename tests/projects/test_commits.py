import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.errors import Invalid
from hub.gitstore import paths
from tests.support.hubs import Refusal
from tests.support.repos import Project, commit, git

STEP = "workflows/w/steps/a.sql"


def test_code_tests_and_config_are_read_at_any_ref(project, admin):
    parts = {
        "code": [STEP, "workflows/w/workflow.toml"],
        "tests": ["workflows/w/tests/t/in.csv"],
        "config": ["workflows/w/config/prod.toml"],
    }
    first = project.save(
        {path: "old" for files in parts.values() for path in files} | {"workflows/wx/steps/a.sql": ""}
    )
    clone = project.clone()
    git(clone, "tag", "-a", "v1", "-m", "First")
    git(clone, "push", "origin", "v1", "HEAD:refs/heads/stable")
    second = project.save({STEP: "new"})

    for ref, expected in {
        None: second,
        "main": second,
        "v1": first,
        "stable": first,
        first: first,
        first[:8]: first,
    }.items():
        code = project.workflow("w", ref)["code"]
        assert (code["commit"], code["files"][0]["content"]) == (
            expected,
            "old" if expected == first else "new",
        )
    for ref in ("nothing", "main~1", "../HEAD", ":/Save", "a\0b", "f" * 40, "x" * 5000):
        assert project.workflow("w", ref)["code"] is None
    for aspect, files in parts.items():
        read = admin(
            f'{{ workflow(project: "{project.name}", name: "w") {{ {aspect} {{ files {{ path }} }} }} }}'
        )
        assert [file["path"] for file in read[aspect]["files"]] == files


def test_postgres_holds_the_paths_and_the_commit_that_last_changed_them(hub, project):
    first = project.save({STEP: "a", "workflows/w/config/prod.toml": ""})
    second = project.save({STEP: "b"})
    stored = hub.sql(
        "SELECT name, version, document->>'commit' FROM aspects WHERE entity_id = $1 ORDER BY 1",
        project.workflow("w")["id"],
    )
    assert list(map(tuple, stored)) == [("code", 2, second), ("config", 1, first)]


def test_a_stale_base_merges_other_files_and_conflicts_on_the_same(project):
    assert project.files() == {}
    first = project.save({"a": "1"})
    project.save({"b": "1"})
    tip = project.save({"c": "1"}, base=first)
    with pytest.raises(Refusal, match=r"CONFLICT.*'b'"):
        project.save({"b": "2", "d": "2"}, base=first)
    with pytest.raises(Refusal, match="NOT_FOUND"):
        project.save({"d": "2"}, base="1" * 40)
    with pytest.raises(Refusal, match=r"INVALID.*ref"):
        project.save({"b": "2"}, base="main")
    with pytest.raises(Refusal, match=r"INVALID.*content"):
        project.hub.admin.do("CommitFiles", project=project.name, message="Forgot", files=[{"path": "a"}])
    assert project.files() == {"a": "1", "b": "1", "c": "1"}
    assert project.save({"a": "1"}) == tip


def test_content_is_exact_and_the_commit_is_the_callers(project):
    content = "\ufeffGröße\r\n\0"
    project.save({"ü b/a.txt": content, "empty": "", "gone/deep/file": "x"})
    project.save({"gone/deep/file": None, "gone": "now a file"})
    clone = project.clone()
    assert (clone / "ü b/a.txt").read_bytes() == content.encode()
    assert project.files() == {"ü b/a.txt": content, "empty": "", "gone": "now a file"}
    assert git(clone, "log", "-1", "--format=%an") == "admin"
    git(project.folder, "fsck", "--strict")


@pytest.mark.parametrize(
    "path",
    ["../x", "a/../../x", "/etc/x", "C:/x", "", "a//b", "./a", "a/", ".git/config", "a/.GIT/x", "git~1/x", ".git. /x",
     ".g\u200cit/x", "a\\b", "a\0b", "a\nb", "a/" * 40 + "b", "x" * 300, "file/inside", "folder", ".gitmodules"],
    ids=range(21),
)  # fmt: skip
def test_a_bad_path_is_refused_and_changes_nothing(project, path):
    before = {"file": "", "folder/a": ""}
    project.save(before)
    with pytest.raises(Refusal, match="INVALID"):
        project.save({"fine": "x", path: "x"})
    assert project.files() == before


@given(st.lists(st.sampled_from(["a", "..", ".", "/", "\\", ".git", " "]), max_size=8).map("".join))
def test_any_path_that_passes_stays_in_the_working_tree(tmp_path_factory, path):
    root = tmp_path_factory.getbasetemp().resolve()
    with suppress(Invalid):
        parts = paths.split(path)
        assert (root / path).resolve().relative_to(root).parts == parts
        assert ".git" not in parts


def test_a_workflow_goes_with_its_folder_and_comes_back_with_its_id(project, admin):
    project.save({STEP: "a"})
    workflow_id = project.workflow("w")["id"]
    git(project.clone(), "push", "origin", "HEAD:refs/heads/stale")
    project.save({STEP: None})
    assert project.workflow("w") is None
    project.save({STEP: "a"})
    assert project.workflow("w")["id"] == workflow_id


def test_concurrent_saves_and_pushes_lose_nothing(project):
    base = project.save({"base": ""})

    def save(number):
        return project.save({f"saved/{number}": ""}, base=base)

    def push(number):
        clone = project.clone()
        commit(clone, {f"pushed/{number}": ""})
        while git(clone, "push", check=False).returncode:
            git(clone, "pull", "--rebase")
        return git(clone, "rev-parse", "HEAD")

    with ThreadPoolExecutor(20) as pool:
        made = list(pool.map(lambda n: (save if n % 3 else push)(n), range(20)))
    assert set(made) <= set(git(project.clone(), "rev-list", "HEAD").split())
    assert len(project.files()) == 21


def test_after_a_crash_between_the_ref_and_the_index_the_index_catches_up(new_hub, tmp_path):
    hub = new_hub().start()
    project = Project(hub, tmp_path)
    clone = project.clone(branch="main")
    hub.stop(signal.SIGKILL)
    made = commit(clone, {STEP: "a"})
    git(clone, "push", project.folder, "main")
    (project.folder / "refs/heads/main.lock").touch()
    hub.start()
    assert project.workflow("w")["code"]["commit"] == made
    project.save({STEP: "b"}, base=made)
