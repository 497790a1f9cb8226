"""Reads the permission matrix from the docs, and tries every cell of it."""

import re
from functools import cached_property

import pytest
from hive_metastore.ttypes import Database, Function

from tests.support.access import create, grant, lifecycle, put, user_with
from tests.support.alerts import set_email
from tests.support.comments import act, say, write
from tests.support.databases import new_source
from tests.support.drafts import send_draft, workflow_files
from tests.support.hive import Fabric, new_database, partition, rename, table
from tests.support.hubs import CHECKOUT, Refusal, unique
from tests.support.jobs import register, resume, run_of, save_job, start
from tests.support.layers import COUNT_BY_URL, layers, start_batch
from tests.support.mapping import SERVER, alter
from tests.support.repos import Project, git
from tests.support.schedules import backfill, schedule
from tests.support.streams import FIELDS, Stream, record

PRIVILEGES = ["use", "read", "write", "create", "admin"]


def documented_rows():
    text = (CHECKOUT / "docs/access.md").read_text()
    lines = re.findall(r"^\|.*", text[text.index("## Permission matrix") :].split("\n## ")[0], re.MULTILINE)
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    assert header == ["To", "With a grant on", *PRIVILEGES]
    return {
        row[0]: (row[1], {p for p, cell in zip(PRIVILEGES, row[2:], strict=True) if cell}) for row in rows
    }


class World:
    """Fresh things for one attempt, each made when first needed."""

    def __init__(self, hub, fabric, scratch):
        self.hub, self.admin, self.fabric, self.scratch = hub, hub.admin, fabric, scratch

    def target(self, grant_on):
        return {
            "the hub": lambda: "hub",
            "the fabric": lambda: self.fabric.id,
            "the fabric, with its own agent": lambda: self.served_fabric.id,
            "the entity": lambda: self.project.id,
            "the project": lambda: self.project.id,
            "the schema": lambda: f"schema:{self.db}",
            "the dataset": lambda: f"dataset:{self.db}.t",
            "the team": lambda: f"team:{self.team}",
            "the service account": lambda: f"user:{self.service}",
            "the definition": lambda: f"aspect_definition:{self.definition}",
            "the secret": lambda: f"secret:{self.secret}",
            "the source": lambda: f"data_source:{self.source}",
            "the stream's dataset": lambda: f"dataset:{self.stream.name}",
            "the view's dataset": lambda: f"dataset:{self.view}",
        }[grant_on]()

    @cached_property
    def stream(self):
        return Stream(self.admin, self.fabric.name)

    @cached_property
    def view(self):
        self.fabric = Fabric(self.hub)  # Its runs must not wait in the shared fabric's queue.
        return self.stream.view("by_url", COUNT_BY_URL)

    def may_keep_views(self, user):
        needed = {
            f"dataset:{self.stream.name}": "read",
            f"project:{self.stream.project}": "use",
            self.fabric.id: "use",
        }
        return [grant(self.admin, user.id, privilege, entity) for entity, privilege in needed.items()]

    @cached_property
    def source(self):
        return new_source(self.admin, SERVER)

    def probe(self, user):
        register(self.hub, fabric := Fabric(self.hub))
        grant(self.admin, user.id, "use", fabric.id)
        return user(
            f'mutation {{ testDataSource(source: "{self.source}", fabric: "{fabric.name}") {{ id }} }}'
        )

    def draft(self, user, mutation, **more):
        grant(self.admin, user.id, "read", (fabric := Fabric(self.hub)).id)
        files = workflow_files(a="SELECT 1")
        return send_draft(user, mutation, self.project, fabric, files, **more)

    def python_draft(self, user):
        grant(self.admin, user.id, "read", self.project.id)
        files = workflow_files(a=None) | {"workflows/w/steps/a.py": "def a(): pass"}
        return send_draft(user, "previewStep", self.project, self.served_fabric, files, step="a")

    @cached_property
    def served_fabric(self):
        register(self.hub, fabric := Fabric(self.hub))
        return fabric

    @cached_property
    def project(self):
        project = Project(self.hub, self.scratch)
        project.save({"workflows/w/steps/a.sql": "a"})
        self.admin.do("Describe", entity=project.id, text="Text")
        return project

    @cached_property
    def db(self):
        client = self.fabric.connect()
        name = new_database(client)
        client.create_table(table(name, "t", keys="k int"))
        client.add_partition(partition(name, "t", "1"))
        client.create_function(Function("f", name, "Class"))
        return name

    @cached_property
    def team(self):
        create(self.admin, "Team", name := unique("team"))
        return name

    @cached_property
    def service(self):
        create(self.admin, "User", name := unique("service"), isService=True)
        return name

    @cached_property
    def definition(self):
        return self.admin.do("DefineAspect", name=unique("aspect"), schema={})["name"]

    @cached_property
    def secret(self):
        set_secret(self.admin, name := unique("secret"))
        return name

    @cached_property
    def empty_fabric(self):
        create(self.admin, "Fabric", name := unique("fabric"))
        return name

    def own(self, user, kind):
        grant(self.admin, user.id, "admin", create(self.admin, kind, name := unique(kind.lower())))
        return name

    def comment(self, user):
        return say(user, f"dataset:{self.db}.t", "Why?")

    def run(self, user, also_using=None):
        if also_using:
            grant(self.admin, user.id, "use", also_using)
        # The job names a cluster that is not there, so that no agent gets it.
        run = start(user, save_job(self.project, head='cluster = "none"'), self.fabric)
        return resume(user, run)["id"]

    def schedule(self, user, as_service=False):
        for principal in (user.id, f"user:{self.service}"):
            grant(self.admin, principal, "use", self.fabric.id)
            if as_service:
                grant(self.admin, principal, "use", self.project.id)
        job, run_as = (
            save_job(self.project, head='cluster = "none"'),
            self.service if as_service else user.name,
        )
        return schedule(user, job, self.fabric, cron="@yearly", runAs=run_as, isPaused=True)

    def hms(self, user):
        return self.fabric.connect(user.token)

    def field(self, user, selection):
        found = user(f'{{ project(name: "{self.project.name}") {{ it: {selection} }} }}')
        return found and found["it"]

    def git(self, user, command, *arguments):
        clone = self.project.clone()
        return git(clone, command, self.project.url(user.token), *arguments, check=False).returncode == 0


def set_secret(api, name):
    return api('mutation($n: String!) { setSecret(input: {name: $n, value: "x"}) { id } }', n=name)


def total(page):
    return page and page["totalCount"]


def done(_):
    return True


# For each row of the matrix, the ways to do it. Each gives something true if it worked.
ATTEMPTS = {
    "See an entity's id, kind and name": [lambda w, u: w.field(u, "name")],
    "Read its aspects, history and facts": [
        lambda w, u: w.field(u, "info { description }"),
        lambda w, u: w.field(u, 'aspect(name: "info") { version }'),
        lambda w, u: w.field(u, 'aspect(name: "info", version: 1) { version }'),
        lambda w, u: w.field(u, "aspects { name }"),
        lambda w, u: u.do("Search", text=w.project.name)["totalCount"],
        lambda w, u: total(w.field(u, 'aspectHistory(name: "info") { totalCount }')),
        lambda w, u: total(w.field(u, "audit { totalCount }")),
        lambda w, u: u("query($id: ID) { changes(where: {entity: $id}) { nodes { at } } }", id=w.project.id)[
            "nodes"
        ],
    ],
    "Set, remove and revert its aspects": [
        lambda w, u: u.do("Describe", entity=w.project.id, text="Mine"),
        lambda w, u: put(u, w.project.id, "tags", {"names": []}),
        lambda w, u: u(
            'mutation($id: ID!) { revertAspect(entity: $id, name: "info", version: 1) { at } }',
            id=w.project.id,
        ),
        lambda w, u: u(
            'mutation($id: ID!) { removeAspect(entity: $id, name: "info") { at } }', id=w.project.id
        ),
    ],
    "Rename, delete and undelete it": [
        lambda w, u: lifecycle(u, "rename", w.project.id, unique("renamed")),
        lambda w, u: lifecycle(u, "delete", w.project.id),
        lambda w, u: lifecycle(u, "undelete", w.project.id),
    ],
    "Grant and revoke on it, and see others' grants": [
        lambda w, u: (
            grant(w.admin, "user:admin", "use", w.project.id)
            and len(w.field(u, "grants { privilege }") or []) > 1
        ),
        lambda w, u: total(
            u(
                'query($id: ID) { audit(where: {entity: $id, actions: ["granted"]}) { totalCount } }',
                id=w.project.id,
            )
        ),
        lambda w, u: grant(u, u.id, "admin", w.project.id),
        lambda w, u: grant(u, "user:admin", "use", w.project.id, change="revoke"),
    ],
    "Clone, fetch and read files": [
        lambda w, u: w.git(u, "fetch"),
        lambda w, u: w.field(u, "files { path }"),
        lambda w, u: w.field(u, "commit { id }"),
        lambda w, u: u.do("ReadWorkflow", project=w.project.name, name="w"),
    ],
    "Push and `commitFiles`": [
        lambda w, u: w.git(u, "push", "HEAD:refs/heads/mine"),
        lambda w, u: w.project.save({"mine": ""}, api=u),
    ],
    "Create projects, secrets and aspect definitions": [
        lambda _, u: create(u, "Project"),
        lambda _, u: set_secret(u, unique("secret")),
        lambda _, u: u.do("DefineAspect", name=unique("aspect"), schema={}),
    ],
    "Create users, teams and fabrics": [
        lambda _, u, kind=kind: create(u, kind) for kind in ("User", "Team", "Fabric")
    ],
    "Make a token for another person": [lambda w, u: u.do("CreateToken", user=w.hub.new_user().name)],
    "Set `storage`, `spark` and `outbound`": [
        lambda w, u: put(u, w.fabric.id, "storage", {"warehouse": str(w.fabric.warehouse)}),
        lambda w, u: u(
            'mutation($id: ID!) { setSpark(entity: $id, input: {profile: "local"}) { profile } }',
            id=w.fabric.id,
        ),
        lambda _, u: put(u, "hub", "outbound", {"allowed": []}),
    ],
    "Make, list and revoke a service account's tokens": [
        lambda w, u: u.do("CreateToken", user=w.service),
        lambda w, u: (
            w.admin.do("CreateToken", user=w.service)
            and (u(f'{{ user(name: "{w.service}") {{ tokens {{ id }} }} }}') or {}).get("tokens")
        ),
        lambda w, u: u(
            "mutation($id: ID!) { revokeToken(id: $id) { id } }",
            id=w.admin(f'{{ user(name: "{w.service}") {{ tokens {{ id }} }} }}')["tokens"][0]["id"],
        ),
    ],
    "See a team's members": [
        lambda w, u: (
            w.admin(f'mutation {{ addMember(team: "{w.team}", user: "admin") {{ id }} }}')
            and total(
                (u(f'{{ team(name: "{w.team}") {{ members {{ totalCount }} }} }}') or {}).get("members")
            )
        )
    ],
    "Add and remove its members": [
        lambda w, u, change=change: u(f'mutation {{ {change}(team: "{w.team}", user: "{u.name}") {{ id }} }}')
        for change in ("addMember", "removeMember")
    ],
    "Change an aspect's definition": [lambda w, u: u.do("DefineAspect", name=w.definition, schema=True)],
    "Replace a secret's value": [lambda w, u: set_secret(u, w.secret)],
    "Learn a fabric's metastore address": [
        lambda w, u: (u(f'{{ fabric(name: "{w.fabric.name}") {{ metastoreUri }} }}') or {}).get(
            "metastoreUri"
        )
    ],
    "Create a database that has no schema yet": [lambda w, u: new_database(w.hms(u))],
    "Create a table": [lambda w, u: done(w.hms(u).create_table(table(w.db, "new")))],
    "List and get a table and its partitions": [
        lambda w, u: w.hms(u).get_table(w.db, "t"),
        lambda w, u: w.hms(u).get_all_tables(w.db),
        lambda w, u: w.hms(u).get_table_objects_by_name(w.db, ["t"]),
        lambda w, u: w.hms(u).get_partitions(w.db, "t", -1),
        lambda w, u: w.hms(u).get_partition_names(w.db, "t", -1),
        lambda w, u: w.fabric.find(f"{w.db}.t", u),
    ],
    "Alter a table and its partitions; drop it and create it again": [
        lambda w, u: done(w.hms(u).alter_table(w.db, "t", table(w.db, "t", keys="k int"))),
        lambda w, u: w.hms(u).add_partition(partition(w.db, "t", "2")),
        lambda w, u: done(w.hms(u).alter_partition(w.db, "t", partition(w.db, "t", "1"))),
        lambda w, u: w.hms(u).drop_partition(w.db, "t", ["1"], True),
        lambda w, u: done(w.hms(u).drop_table(w.db, "t", True)),
        lambda w, u: done(w.hms(u).create_table(table(w.db, "t"))),
    ],
    "List and get functions": [
        lambda w, u: w.hms(u).get_function(w.db, "f"),
        lambda w, u: w.hms(u).get_all_functions().functions,
    ],
    "Alter and drop a database; create and drop its functions": [
        lambda w, u: done(w.hms(u).create_function(Function("g", w.db, "Class"))),
        lambda w, u: done(w.hms(u).drop_function(w.db, "f")),
        lambda w, u: done(w.hms(u).alter_database(w.db, Database(w.db, "Mine"))),
        lambda w, u: done(w.hms(u).drop_database(w.db, True, True)),
    ],
    "Create reports and terms": [lambda _, u, kind=kind: create(u, kind) for kind in ("Report", "Term")],
    "Name a dataset as a report's input; see its terms and its drift": [
        lambda w, u: u(
            f'mutation {{ changeInputs(report: "{w.own(u, "Report")}", add: ["{w.db}.t.id"]) {{ id }} }}'
        ),
        lambda w, u: (
            w.admin(f'mutation {{ linkTerm(term: "{w.own(u, "Term")}", target: "{w.db}.t") {{ id }} }}')
            and (u(f'{{ dataset(name: "{w.db}.t") {{ terms {{ columns }} }} }}') or {}).get("terms")
        ),
        lambda w, u: u(
            f"""{{ fabricDiff(left: "{w.fabric.name}", right: "{w.empty_fabric}") {{
                datasets(schema: "{w.db}") {{ nodes {{ differences {{ kind }} }} }} }} }}"""
        )["datasets"]["nodes"],
    ],
    "Link terms to it; tag and deprecate it or its columns": [
        lambda w, u: u(
            f"""mutation($term: String!) {{ linkTerm(term: $term, target: "{w.db}.t") {{ id }}
                unlinkTerm(term: $term, target: "{w.db}.t") {{ id }} }}""",
            term=w.own(u, "Term"),
        ),
        lambda w, u: u(f'mutation {{ noteColumn(column: "{w.db}.t.id", addTags: ["pii"]) {{ tags }} }}'),
        lambda w, u: u(
            f'mutation {{ deprecateColumn(column: "{w.db}.t.id", reason: "Old") {{ __typename }} }}'
        ),
        lambda w, u: u(f'mutation {{ undeprecateColumn(column: "{w.db}.t.id") {{ __typename }} }}'),
        lambda w, u: put(u, f"dataset:{w.db}.t", "deprecation", {"reason": "Old"}),
    ],
    "Read comments, comment and reply; edit, resolve and delete your own": [
        lambda w, u: u("query($id: ID!) { entity(id: $id) { id } }", id=w.comment(w.admin)),
        lambda w, u: write(u, "replyToComment", w.comment(w.admin), "Yes"),
        lambda w, u: write(u, "editComment", w.comment(u), "Better"),
        lambda w, u: act(u, "resolveThread", w.comment(u)),
        lambda w, u: act(u, "deleteComment", w.comment(u)),
    ],
    "Resolve another's thread": [lambda w, u: act(u, "resolveThread", w.comment(w.admin))],
    "Delete another's comment": [lambda w, u: act(u, "deleteComment", w.comment(w.admin))],
    "Walk lineage, and trace SQL with a table's schema": [
        lambda w, u: u(f'{{ lineage(of: "{w.db}.t") {{ isTruncated }} }}'),
        lambda w, u: u.do("SqlLineage", fabric=w.fabric.name, database=w.db, sql="SELECT * FROM t")[
            "columns"
        ],
    ],
    "Compare lineage between refs, and ask for a change's impact": [
        lambda w, u: u(f'{{ lineageDiff(project: "{w.project.name}", head: "main") {{ __typename }} }}'),
        lambda w, u: u(f'{{ impact(project: "{w.project.name}") {{ isBreaking }} }}'),
        lambda w, u: u(
            f'{{ draft(input: {{project: "{w.project.name}", workflow: "w"}}) {{ __typename }} }}'
        ),
    ],
    "Start and resume a job, with `use` on the fabric": [lambda w, u: w.run(u, w.fabric.id)],
    "Run code on a fabric, with `use` on the job": [lambda w, u: w.run(u, w.project.id)],
    "See others' runs and logs, with `use` on the fabric": [
        lambda w, u: grant(w.admin, u.id, "use", w.fabric.id) and run_of(u, w.run(w.admin))
    ],
    "Schedule and backfill a job, with `use` on the fabric": [
        lambda w, u: backfill(u, w.schedule(u), "2021-01-01", "2021-01-01")
    ],
    "Have a schedule run as a service account": [lambda w, u: w.schedule(u, as_service=True)],
    "Register agents; create and set clusters": [
        lambda w, u: u(f'mutation {{ registerAgent(fabric: "{w.empty_fabric}", name: "a") {{ token }} }}'),
        lambda w, u: u(f'mutation {{ createCluster(fabric: "{w.empty_fabric}", name: "c") {{ id }} }}'),
        lambda w, u: put(u, f"cluster:{w.empty_fabric}/default", "compute", {}),
    ],
    "Name the mail server": [
        lambda _, u: put(u, "hub", "mailServer", {"host": "127.0.0.1", "sender": "weft@example.com"})
    ],
    "Set a service account's email address, or likewise a person's": [
        lambda w, u: set_email(u, "etl@example.com", w.service)
    ],
    "Protect a fabric": [lambda w, u: put(u, w.fabric.id, "protection", {"isProtected": False})],
    "Create data sources": [lambda _, u: new_source(u, SERVER)],
    "Change a source's connection": [lambda w, u: alter(u, w.source, port=1)],
    "Name a secret in a source, or change a source that has it": [
        lambda w, u: (
            grant(w.admin, u.id, "write", f"data_source:{w.source}") and alter(u, w.source, secret=w.secret)
        ),
        lambda w, u: alter(w.admin, w.source, secret=w.secret) and alter(u, w.source, port=1),
    ],
    "Test a source, and list and map its tables, with `use` on the fabric": [lambda w, u: w.probe(u)],
    "[Preview a step and run tests](workflows.md#drafts) in SQL, with any grant on the fabric": [
        lambda w, u: w.draft(u, "previewStep", step="a"),
        lambda w, u: w.draft(u, "testWorkflow"),
    ],
    "Do so with a Python step, with `read` on the project": [lambda w, u: w.python_draft(u)],
    "Append to a [stream](streams.md#rights); change its schema, with `write` on the project": [
        lambda w, u: w.stream.send(b"", u).is_success,
        lambda w, u: (
            grant(w.admin, u.id, "write", f"project:{w.stream.project}")
            and w.stream.evolve(record(*FIELDS, ("more", "int", 0)), u)
        ),
    ],
    "[Look up](streams.md#looking-up) a stream's view": [
        lambda w, u: u(f'{{ lookUpView(name: "{w.view}", fabric: "{w.fabric.name}") {{ rows }} }}')
    ],
    "Stop a view's speed layer; start it or run a batch, with the [other rights](streams.md#rights) too": [
        lambda w, u: w.may_keep_views(u) and layers(u, w.stream, w.view, "start"),
        lambda w, u: layers(u, w.stream, w.view, "stop"),
        lambda w, u: start_batch(u, w.stream, w.view),
    ],
    "Drop a stream": [lambda w, u: w.stream.drop(u)],
    "Rebuild lineage and search": [lambda w, u: u("mutation { rebuild }")],
}
ROWS = documented_rows()


def works(attempt, world, user):
    try:
        return bool(attempt(world, user))
    except Refusal as refusal:
        assert refusal.code in ("FORBIDDEN", "NOT_FOUND")
    except Exception as error:  # Thrift's exceptions cannot be re-raised through pytest.
        assert re.search("FORBIDDEN|that you may|does not exist", getattr(error, "message", "")), repr(error)
    return False


def test_every_row_of_the_matrix_has_its_attempts():
    assert list(ROWS) == list(ATTEMPTS)


@pytest.mark.parametrize("row", ROWS)
def test_a_row_of_the_matrix(hub, fabric, tmp_path, row):
    grant_on, allowed = ROWS[row]
    for privilege in (None, *PRIVILEGES):
        world = World(hub, fabric, tmp_path)
        target = world.target(grant_on)
        user = user_with(hub, *([(privilege, target)] if privilege else []))
        outcomes = [works(attempt, world, user) for attempt in ATTEMPTS[row]]
        assert outcomes == [privilege in allowed] * len(outcomes), f"with {privilege}"


@pytest.mark.parametrize("held", [["write"], ["create"], ["write", "create"]])
def test_taking_a_new_name_in_a_schema_needs_both_write_and_create(hub, fabric, tmp_path, held):
    world = World(hub, fabric, tmp_path)
    user = user_with(hub, *((privilege, f"schema:{world.db}") for privilege in held))
    attempts = [
        lambda w, u: rename(w.hms(u), w.db, "t", "u"),
        lambda w, u: create(u, "Dataset", f"{w.db}.ahead"),
    ]
    assert [works(attempt, world, user) for attempt in attempts] == [len(held) == 2] * 2
