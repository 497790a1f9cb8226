"""Seeded changes of the kinds that lineage and search follow."""

import random
from contextlib import suppress

from hive_metastore.ttypes import (
    AlreadyExistsException,
    Database,
    InvalidOperationException,
    NoSuchObjectException,
)

from tests.support.access import lifecycle
from tests.support.hive import Fabric, fields, new_database, rename, table
from tests.support.hubs import Refusal
from tests.support.lineage import report, view, workflow
from tests.support.repos import Project


class Churn:
    """Random changes to tables, views, workflows and reports that name each other."""

    def __init__(self, hub, scratch):
        self.hub, self.random, self.fabrics = hub, random.Random(6), [Fabric(hub), Fabric(hub)]
        self.clients = [fabric.connect() for fabric in self.fabrics]
        self.db = new_database(self.clients[0])
        self.clients[1].create_database(Database(self.db))
        self.projects = [Project(hub, scratch), Project(hub, scratch)]

    def step(self):
        pick, db = self.random.choice, self.db
        number, hms, project = self.random.randrange(1, 7), pick(self.clients), pick(self.projects)
        name, source, other = f"t{number}", f"{db}.t{self.random.randrange(number)}", f"t{pick(range(7))}"
        columns = ",".join(
            f"{c} {pick(['int', 'string'])}" for c in self.random.sample(["id", "amount", "c", "d"], 3)
        )
        query = pick(
            ["SELECT * FROM {}", "SELECT id, amount + 1 AS d FROM {} WHERE c > 0", "SELECT *, 1 AS c FROM {}"]
        )

        def alter():
            altered = hms.get_table(db, other)
            altered.sd.cols = fields(columns)
            hms.alter_table(db, other, altered)

        def bring_back():
            lifecycle(self.hub.admin, "delete", project.id)
            hms.drop_table(db, other, True) if other in hms.get_all_tables(db) else None
            lifecycle(self.hub.admin, "undelete", project.id)

        changes = [
            *[lambda: hms.create_table(table(db, other, columns))] * 3,
            *[lambda: project.save(workflow(name, f"{db}.{name}", query.format(source)))] * 3,
            lambda: project.save(dict.fromkeys(workflow(name, "", ""))),
            lambda: project.save({f"schemas/{source}.toml": f'[columns]\n{pick(["id", "c"])} = "int"'}),
            lambda: hms.create_table(view(db, name, columns, query.format(source))),
            lambda: hms.drop_table(db, other, True),
            lambda: rename(hms, db, other, name),
            lambda: report(self.hub.admin, f"{source}.amount"),
            lambda: self.hub.admin(
                f'mutation {{ deploy(project: "{project.name}", fabric: "{self.fabrics[0].name}") {{ at }} }}'
            ),
            alter,
            bring_back,
        ]
        with suppress(AlreadyExistsException, InvalidOperationException, NoSuchObjectException, Refusal):
            pick(changes)()
