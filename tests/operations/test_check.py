"""`weft check` is quiet on a hub that is being written to, and finds each kind of damage."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from tests.support.access import create, grant, lifecycle, put
from tests.support.churn import Churn
from tests.support.comments import say
from tests.support.hive import new_database, partition, rename, table
from tests.support.repos import Project, git

SPARE = "(SELECT id FROM entities WHERE name = 'spare')"
PARTED = "(SELECT id FROM entities WHERE kind = 'physical_dataset' AND name LIKE '%.parted')"
DAMAGE = {
    "facts.gaps": "DELETE FROM facts WHERE action = 'token_created'",
    "facts.order": "UPDATE facts SET at = 'epoch' WHERE position = 9",
    "facts.entities": "UPDATE facts SET entity_id = gen_random_uuid() WHERE action = 'metastore_opened'",
    "facts.names": "UPDATE entities SET name = 'Crew' WHERE name = 'crew'",
    "facts.deletions": f"UPDATE entities SET deleted_at = now() WHERE id = {SPARE}",
    "facts.aspects": "UPDATE aspects SET version = 7 WHERE name = 'storage'",
    "facts.grants": "UPDATE grants SET privilege = 'admin' WHERE privilege = 'read'",
    "facts.members": "DELETE FROM memberships",
    "facts.tokens": "UPDATE tokens SET revoked_at = NULL",
    "facts.refs": "UPDATE facts SET data = '{}' WHERE action = 'refs_moved'",
    "state.paths": "UPDATE entities SET path = path[2:] WHERE kind = 'cluster'",
    "state.parents": "SELECT 'the spare schema has a dataset'",
    "state.rows": "DELETE FROM metastores",
    "state.databases": "DELETE FROM hive_databases WHERE name = 'default'",
    "state.partitions": "DELETE FROM hive_descriptors",
    "state.tables": f"UPDATE hive_tables SET encoded = substr(encoded, 1, 40) WHERE id = {PARTED}",
}
DERIVED_DAMAGE = [
    ("derived.search", "DELETE FROM search_entries WHERE key = 'spare'", "schema:spare"),
    ("derived.search", "UPDATE search_entries SET own_words = '' WHERE key = 'crew'", "team:crew"),
    ("derived.search", "UPDATE search_files SET content = ''", "files of project:"),
    ("derived.search", "DELETE FROM search_vocabulary WHERE word = 'spare'", "the word spare"),
    ("derived.lineage", "DELETE FROM lineage_edges WHERE target LIKE 'report:%'", "edges of report"),
]


def found(answer):
    assert all(one["remedy"] and one["count"] >= len(one["examples"]) > 0 for one in answer["findings"])
    return {one["name"]: "\n".join(one["examples"]) for one in answer["findings"]}


def contents(hub):
    names = [
        row[0]
        for row in hub.sql("SELECT tablename FROM pg_tables WHERE tablename ~ '^(search|lineage|fact)'")
    ]
    rows = hub.sql(" UNION ALL ".join(f"SELECT (xmin, ctid)::text FROM {name}" for name in names))
    return sorted(rows), {file: file.stat().st_mtime_ns for file in (hub.home / "repositories").rglob("*")}


def test_it_is_quiet_under_writes_and_finds_each_kind_of_damage(new_hub, operate, tmp_path):
    hub = new_hub().start()
    admin, churn, user = hub.admin, Churn(hub, tmp_path), hub.new_user()
    hms = churn.clients[0]
    create(admin, "Team", "crew")
    admin(f'mutation {{ addMember(team: "crew", user: "{user.name}") {{ id }} }}')
    admin(
        f'mutation {{ revokeToken(id: "{hub.sql("SELECT id FROM tokens WHERE label IS NULL")[0][0]}") {{ id }} }}'
    )
    grant(admin, "team:crew", "read", create(admin, "Schema", "spare"))
    put(admin, create(admin, "Dataset", "spare.t"), "info", {"title": "nul \0 and 1e400"})
    lifecycle(admin, "delete", create(admin, "Term"))
    hms.create_table(table(churn.db, "moving", keys="day string"))
    hms.add_partition(partition(churn.db, "moving", "1"))
    say(admin, f"dataset:{churn.db}.moving", "It goes along to another schema.")
    rename(hms, churn.db, "moving", "parted", new_database(hms))

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(lambda: [churn.step() for _ in range(70)])
        while not writing.done():
            assert found(operate(hub, "check")) == {}
        writing.result()

    for _, statement, _ in DERIVED_DAMAGE:
        hub.sql(statement)
    before, answer = contents(hub), found(operate(hub, "check"))
    assert contents(hub) == before and answer.keys() == {"derived.search", "derived.lineage"}
    assert all(example in answer[name] for name, _, example in DERIVED_DAMAGE)
    admin("mutation { rebuild }")
    assert operate(hub, "check") == {"position": hub.last_position(), "findings": []}

    gone, corrupt, moved, emptied = projects = [Project(hub, tmp_path) for _ in range(4)]
    commits = [project.save({"README.md": project.name}) for project in projects]
    admin(f'mutation {{ deploy(project: "{moved.name}", fabric: "{churn.fabrics[0].name}") {{ at }} }}')
    hub.stop()
    shutil.rmtree(gone.folder)
    (file := corrupt.folder / "objects" / commits[1][:2] / commits[1][2:]).chmod(0o600)
    file.write_bytes(file.read_bytes()[:-9])
    git(moved.folder, "update-ref", "refs/heads/stray", commits[2])
    git(moved.folder, "update-ref", "-d", f"refs/weft/deployed/{commits[2]}")
    git(emptied.folder, "update-ref", "-d", "refs/heads/main")
    git(emptied.folder, "prune")
    for statement in DAMAGE.values():
        hub.sql(statement)
    answer = found(operate(hub, "check"))
    of_git = {"repositories": gone, "objects": corrupt, "refs": moved, "pins": moved, "commits": emptied}
    assert answer.keys() - {"derived.search"} == DAMAGE.keys() | {f"git.{name}" for name in of_git}
    assert all(f"project:{project.name} " in answer[f"git.{name}"] for name, project in of_git.items())
    assert "admin on schema:spare" in answer["facts.grants"] and ".parted" in answer["state.tables"]
