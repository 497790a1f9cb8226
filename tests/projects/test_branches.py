import pytest

from tests.support.access import put, user_with
from tests.support.hive import table
from tests.support.hubs import Refusal, unique, wait_for
from tests.support.repos import Project, commit, git

W = "workflows/w"
SOUND = {f"{W}/workflow.toml": '[outputs.a]\ndataset = "x.a"\n', f"{W}/steps/a.sql": "SELECT 1 AS n\n"}


def mutate(api, project, call, fields="id"):
    name, _, arguments = call.partition("(")
    return api(f'mutation {{ {name}(project: "{project.name}", {arguments} {{ {fields} }} }}')


def shown(project, fields):
    return project.hub.admin(f'{{ project(name: "{project.name}") {{ {fields} }} }}')


def save_on(project, branch, files):
    changes = [{"path": path, "content": content} for path, content in files.items()]
    given = {"project": project.name, "branch": branch, "message": "Save", "files": changes}
    return project.hub.admin("mutation($i: CommitFilesInput!) { commitFiles(input: $i) { id } }", i=given)[
        "id"
    ]


def test_branches_merge_and_conflicts_are_reported_by_file(admin, project):
    project.save({"a": "1\n2\n3\n4\n5\n", "b": "1"})
    for name in ("clean", "clash"):
        mutate(admin, project, f'createBranch(name: "{name}")')
    save_on(project, "clean", {"a": "one\n2\n3\n4\n5\n"})
    save_on(project, "clash", {"b": "theirs", "c": ""})
    tip = project.save({"a": "1\n2\n3\n4\nfive\n", "b": "ours"})
    assert mutate(admin, project, 'mergeBranch(source: "clash")', "commit { id } conflicts") == {
        "commit": None,
        "conflicts": ["b"],
    }
    merged = mutate(admin, project, 'mergeBranch(source: "clean")', "commit { parents author }")["commit"]
    assert (merged["parents"][0], merged["author"], project.files()["a"]) == (
        tip,
        "admin",
        "one\n2\n3\n4\nfive\n",
    )
    mutate(admin, project, 'createTag(name: "v1")')
    mutate(admin, project, 'deleteBranch(name: "clean")')
    assert shown(project, "branches { name } gitTags { name }") == {
        "branches": [{"name": "clash"}, {"name": "main"}],
        "gitTags": [{"name": "v1"}],
    }
    for call, code in (
        ('deleteBranch(name: "main")', "FORBIDDEN"),
        ('createBranch(name: "a..b")', "INVALID"),
        ('createBranch(name: "clash")', "ALREADY"),
        ('createBranch(name: "clash/x")', "CONFLICT"),
    ):
        with pytest.raises(Refusal, match=code):
            mutate(admin, project, call)


def test_a_versioned_aspect_has_a_log_a_diff_and_blame(admin, project):
    first = project.save(SOUND)
    project.save({f"{W}/config/prod.toml": ""})
    second = project.save({f"{W}/steps/a.sql": "SELECT 1 AS n\n-- more\n"})
    fields = f'log {{ id }} diff(since: "{first}") {{ path status patch }} blame(path: "{W}/steps/a.sql") {{ firstLine commit {{ id }} }}'
    code = admin(f'{{ workflow(project: "{project.name}", name: "w") {{ code {{ {fields} }} }} }}')["code"]
    assert code["log"] == [{"id": second}, {"id": first}]
    assert [(d["path"], d["status"], d["patch"].endswith("+-- more\n")) for d in code["diff"]] == [
        (f"{W}/steps/a.sql", "modified", True)
    ]
    assert code["blame"] == [
        {"firstLine": 1, "commit": {"id": first}},
        {"firstLine": 2, "commit": {"id": second}},
    ]


def test_a_push_prints_faults_and_a_policy_can_refuse_them(admin, project):
    project.save(SOUND)
    clone = project.clone()
    commit(clone, {"workflows/broken/workflow.toml": "[", "workflows/v/steps/a.sql": "import os"})
    assert "remote: workflows/broken/workflow.toml:1:2:" in git(clone, "push", check=False).stderr
    assert project.workflow("v") and project.workflow("broken")

    put(admin, project.id, "policy", {"refuseFaults": True})
    commit(clone, {f"{W}/steps/a.sql": "SELECT 2 AS n"})
    assert "remote:" not in git(clone, "push", check=False).stderr
    commit(clone, {f"{W}/steps/a.sql": "SELECT nothing"})
    refused = git(clone, "push", check=False)
    assert refused.returncode and "there is no column 'nothing'" in refused.stderr
    git(clone, "push", "origin", "HEAD:refs/heads/draft")
    for attempt in (
        lambda: project.save({f"{W}/steps/a.sql": "SELECT"}),
        lambda: mutate(admin, project, 'mergeBranch(source: "draft")', "conflicts"),
    ):
        with pytest.raises(Refusal, match=r"INVALID.*policy"):
            attempt()


def test_a_policy_refuses_what_breaks_a_reader_a_test_or_a_module(admin, project):
    output = '[outputs.a]\ndataset = "x.{}"'
    project.save({
        "workflows/up/workflow.toml": output.format("up"),
        "workflows/up/steps/a.sql": "SELECT 1 AS n",
        "workflows/down/workflow.toml": output.format("down"),
        "workflows/down/steps/a.sql": "SELECT n FROM x.up",
        "workflows/down/steps/broken.sql": "SELECT",
    })  # fmt: skip
    put(admin, project.id, "policy", {"refuseFaults": True})
    project.save({"workflows/up/steps/a.sql": "SELECT 2 AS n"})
    for path, content, fault in (
        ("workflows/up/steps/a.sql", "SELECT 1 AS m", "down/steps/a.sql:1:8"),
        ("workflows/up/tests/t/expected/none.csv", "n", "none.csv:1:1"),
        ("lib/shared.py", "def (", "shared.py:1:5"),
    ):
        with pytest.raises(Refusal, match=fault):
            project.save({path: content})


def test_a_name_that_is_both_a_branch_and_a_tag_is_refused(project):
    project.save({"a": "tagged"})
    clone = project.clone()
    git(clone, "push", "origin", "HEAD:refs/tags/v2")
    commit(clone, {"a": "other"})
    git(clone, "push", "origin", "HEAD:refs/heads/v2")
    with pytest.raises(Refusal, match=r"INVALID.*names two commits"):
        project.files("v2")
    assert project.files("refs/tags/v2") == {"a": "tagged"}


def test_a_workflow_keeps_its_id_when_it_is_moved_and_then_rewritten(project):
    project.save(SOUND)
    workflow_id, clone = project.workflow("w")["id"], project.clone()
    git(clone, "mv", W, "workflows/v")
    commit(clone, {})
    commit(clone, {path.replace(W, "workflows/v"): f"{text}\n\n" for path, text in SOUND.items()})
    git(clone, "push")
    assert project.workflow("v")["id"] == workflow_id


def test_a_push_of_many_workflows_is_checked_only_under_a_policy(admin, project):
    clone = project.clone(branch="main")
    commit(clone, {f"workflows/w{n}/workflow.toml": "[" for n in range(101)})
    assert "Run `weft build`" in git(clone, "push", "origin", "main", check=False).stderr
    put(admin, project.id, "policy", {"refuseFaults": True})
    commit(clone, {f"workflows/w{n}/workflow.toml": "[[" for n in range(101)})
    refused = git(clone, "push", "origin", "main", check=False)
    assert refused.returncode and "workflows/w0/workflow.toml:1:" in refused.stderr


def test_a_policy_limits_who_updates_the_default_branch(hub, admin, project):
    project.save(SOUND)
    listed, other = (user_with(hub, ("write", project.id)) for _ in range(2))
    put(admin, project.id, "policy", {"defaultBranchWriters": [listed.id]})
    for attempt in (lambda: project.save({"a": ""}, api=other), lambda: put(other, project.id, "policy", {})):
        with pytest.raises(Refusal, match="FORBIDDEN"):
            attempt()
    clone = project.clone()
    commit(clone, {"a": ""})
    assert "policy" in git(clone, "push", project.url(other.token), "main", check=False).stderr
    git(clone, "push", project.url(other.token), "HEAD:refs/heads/mine")
    git(clone, "push", project.url(listed.token), "main")


def test_a_workflow_keeps_its_id_and_aspects_when_its_folder_is_renamed_on_a_branch(admin, project):
    project.save(SOUND)
    workflow_id = project.workflow("w")["id"]
    admin.do("Describe", entity=workflow_id, text="Kept")
    clone = project.clone(branch="renaming")
    git(clone, "mv", W, "workflows/renamed")
    commit(clone, {"workflows/renamed/steps/a.sql": "SELECT 2 AS n"})
    git(clone, "push", "origin", "renaming")
    mutate(admin, project, 'mergeBranch(source: "renaming")', "conflicts")
    expected = {"id": workflow_id, "name": "renamed", "info": {"description": "Kept"}}
    assert shown(project, "workflows { nodes { id name info { description } } }")["workflows"]["nodes"] == [
        expected
    ]


def test_a_deploy_is_checked_against_the_fabric_and_a_rollback_undoes_it(
    hub, admin, project, fabric, hms, db
):
    def pinned():
        return [pin["commit"] for pin in shown(project, "deployments { commit }")["deployments"]]

    def weft(*arguments, token=admin.token):
        return hub.cli(*arguments, project.name, "--fabric", fabric.name, WEFT_TOKEN=token)

    hms.create_table(table(db, "t"))
    commits = [
        project.save(SOUND | {f"{W}/steps/a.sql": f"SELECT {column} FROM {db}.t"})
        for column in ("id", "id + 1 AS n", "gone")
    ]
    assert "a.sql:1:8: there is no column 'gone'" in weft("deploy").stderr
    assert (
        "FORBIDDEN"
        in weft(
            "deploy", "--ref", commits[0], token=user_with(hub, ("read", "hub"), ("write", project.id)).token
        ).stderr
    )
    for one in commits[:2]:
        assert weft("deploy", "--ref", one).returncode == 0
    assert pinned() == [commits[1]]
    weft("rollback")
    assert pinned() == [commits[0]]
    weft("rollback")
    assert (pinned(), weft("rollback").returncode) == ([], 1)


def test_a_project_follows_a_remote_and_its_edits_go_there_as_branches(
    hub, admin, project, new_hub, tmp_path
):
    remote = Project(new_hub().start(), tmp_path)
    remote.save(SOUND)
    url, secret = f"{remote.hub.url}/git/{remote.name}.git", unique("secret")
    hub.cli("secret", "set", secret, input=remote.hub.admin.token)

    def follow(follower):
        return hub.cli("project", "follow", follower.name, url, "--secret", secret, "--every", 1)

    assert "outbound allow" in follow(project).stderr
    put(admin, "hub", "outbound", {"allowed": [url]})
    with_own_history = Project(hub, tmp_path)
    with_own_history.save({"ours": ""})
    assert "would be lost" in follow(with_own_history).stderr
    assert follow(project).returncode == 0
    assert project.files() == SOUND

    made = project.save({"edit": "here"})
    assert (project.files(), remote.files("weft/admin")["edit"]) == (SOUND, "here")
    assert (
        "Push there" in git(project.clone(), "push", "origin", "HEAD:refs/heads/direct", check=False).stderr
    )
    mutate(remote.hub.admin, remote, 'mergeBranch(source: "weft/admin")', "conflicts")
    wait_for(lambda: project.workflow("w")["code"]["commit"] == made)
    remote.save({f"{W}/steps/later.sql": "SELECT 1"})
    wait_for(lambda: f"{W}/steps/later.sql" in project.files())
    project.save({"edit": "again"})
    assert remote.files("weft/admin") == project.files() | {"edit": "again"}

    put(admin, "hub", "outbound", {"allowed": []})
    assert "may not send" in wait_for(
        lambda: shown(project, "upstream { lastError }")["upstream"]["lastError"]
    )
    assert hub.cli("project", "unfollow", project.name).returncode == 0
