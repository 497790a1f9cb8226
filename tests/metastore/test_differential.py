"""Sends the same random calls to Weft and to Apache Hive Metastore, and compares every answer."""

import random
from urllib.parse import urlsplit

import pytest
from hive_metastore import ttypes

from tests.support.hive import connect, folder, partition, put_file, table
from tests.support.hubs import unique

CALLS_IN_A_RUN = 500
TABLES = ["t", "t", "T", "u", "v1"]
TEXTS = ["a", "A", "x/y", "50%", "é o'k"]
NUMBERS = ["-1", "9", "10"]
PATTERNS = ["*", ".*", "t", "T|u", "v*", "v.", "nothing"]

# The departures that docs/metastore.md lists, as far as these calls can meet them.
NOT_COMPARED = {
    "createTime",
    "catName",
    "catalogName",
    "privileges",
    "rewriteEnabled",
    "transient_lastDdlTime",
    "numFiles",
    "totalSize",
}


class Script:
    """Makes calls. With the same seed and the same answers, it makes the same ones."""

    def __init__(self, seed, stem, client):
        self.chance, self.client = random.Random(seed), client
        self.databases = [f"{stem}a", f"{stem}a", f"{stem}A", f"{stem}b"]
        self.stem, self.warehouse = stem, client.get_database("default").locationUri

    def next_call(self):
        pick = self.chance.choice
        db, name, values = pick(self.databases), pick(TABLES), [pick(TEXTS), pick(NUMBERS)]
        other_db, other_name, other_values = pick(self.databases), pick(TABLES), [pick(TEXTS), pick(NUMBERS)]
        pattern, limit, text, mark = (
            pick(PATTERNS),
            pick([-1, -1, 1, 2]),
            self.filter(),
            str(self.chance.random()),
        )
        partial = pick([[values[0]], ["", values[1]], values])
        part_name = f"s={pick(['a', 'A', 'x%2Fy', '50%25'])}/n={values[1]}"
        is_external = self.chance.random() < 0.3
        kind = (
            {
                "location": f"{self.warehouse}/{self.stem}x/{mark}",
                "kind": "EXTERNAL_TABLE",
                "parameters": {"EXTERNAL": "TRUE"},
            }
            if is_external
            else {}
        )
        made = table(db, name, "Id int,label string", keys="s string,n int", **kind)
        function = ttypes.Function(
            name.lower(), db.lower(), "Class", "u", ttypes.PrincipalType.USER, 1, ttypes.FunctionType.JAVA, []
        )
        c = self.client

        def alter_table(**changes):
            found = c.get_table(db, name)
            found.parameters["mark"] = mark
            vars(found).update(changes)
            return c.alter_table(db, name, found)

        def alter_partition():
            found = c.get_partition(db, name, values)
            found.parameters["mark"] = mark
            return c.alter_partition(db, name, found)

        def rename_partition():
            found = c.get_partition(db, name, values)
            found.values = other_values
            return c.rename_partition(db, name, values, found)

        def add_with_file():
            added = c.add_partition(partition(db, name, *values))
            put_file(added.sd.location)

        weighted = [
            (6, "create_database", lambda: c.create_database(ttypes.Database(db, "About", None, {"k": mark}))),
            (1, "drop_database", lambda: c.get_database(db) and c.drop_database(db, True, False)),
            (1, "get_database", lambda: c.get_database(db)),
            (1, "get_databases", lambda: c.get_databases(f"{self.stem}*")),
            (12, "create_table", lambda: c.create_table(made)),
            (1, "drop_table", lambda: c.drop_table(db, name, True)),
            (2, "alter_table", alter_table),
            (4, "rename_table", lambda: alter_table(dbName=other_db, tableName=other_name)),
            (3, "get_table", lambda: c.get_table(db, name)),
            (2, "get_tables", lambda: c.get_tables(db, pattern)),
            (1, "get_tables_by_type", lambda: c.get_tables_by_type(db, pattern, "EXTERNAL_TABLE")),
            (1, "get_table_meta", lambda: sorted(c.get_table_meta(db, pattern, []), key=repr)),
            (1, "get_table_objects", lambda: c.get_database(db) and sorted(c.get_table_objects_by_name(db, [name, other_name]), key=repr)),
            (1, "get_schema", lambda: c.get_table(db, name) and c.get_schema(db, name)),
            (14, "add_partition", add_with_file),
            (4, "add_partitions_req", lambda: c.add_partitions_req(
                ttypes.AddPartitionsRequest(db, name, [partition(db, name, *values)], True, False))),
            (2, "alter_partition", alter_partition),
            (4, "rename_partition", rename_partition),
            (3, "drop_partition", lambda: c.drop_partition(db, name, values, True)),
            (3, "get_partition", lambda: c.get_partition(db, name, values)),
            (2, "get_partition_by_name", lambda: c.get_partition_by_name(db, name, part_name)),
            (3, "get_partitions", lambda: c.get_partitions(db, name, limit)),
            (2, "get_partitions_by_names", lambda: c.get_partitions_by_names(db, name, [part_name])),
            (3, "get_partitions_ps", lambda: sorted(c.get_partitions_ps(db, name, partial, -1), key=lambda p: p.values)),
            (2, "get_partition_names", lambda: c.get_table(db, name) and c.get_partition_names(db, name, limit)),
            (2, "get_partition_names_ps", lambda: sorted(c.get_partition_names_ps(db, name, partial, -1))),
            (10, "get_partitions_by_filter", lambda: c.get_partitions_by_filter(db, name, text, -1)),
            (1, "create_function", lambda: c.create_function(function)),
            (1, "drop_function", lambda: c.drop_function(db, name)),
            (1, "get_functions", lambda: sorted(c.get_functions(db, pattern))),
        ]  # fmt: skip
        _, method, call = self.chance.choices(weighted, [weight for weight, _, _ in weighted])[0]
        return f"{method} {db}.{name} {values} {other_db}.{other_name} {other_values} {pattern} {text}", call

    def filter(self, depth=0):
        pick, sign = self.chance.choice, self.chance.choice(["=", "!=", "<", "<=", ">", ">="])
        if depth < 2 and self.chance.random() < 0.4:
            return f"({self.filter(depth + 1)} {pick(['and', 'or'])} {self.filter(depth + 1)})"
        return pick(
            [
                f's {sign} "{pick(TEXTS)}"',
                f"n {sign} {pick(NUMBERS)}",
                f"{pick(NUMBERS)} {sign} n",
                "n between 0 and 9",
            ]
        )


def plain(value, warehouse):
    if isinstance(value, list):
        return [plain(item, warehouse) for item in value]
    if isinstance(value, dict) or hasattr(value, "thrift_spec"):
        items = (value if isinstance(value, dict) else vars(value)).items()
        return {key: plain(item, warehouse) for key, item in items if key not in NOT_COMPARED}
    return value.replace(warehouse, "WAREHOUSE") if isinstance(value, str) else value


def answer(call, warehouse):
    try:
        return plain(call(), warehouse)
    except Exception as error:
        return type(error).__name__


def data_files(warehouse, stem):
    root = folder(warehouse)
    return sorted(str(file.relative_to(root)) for file in root.glob(f"{stem}*/**/part-0"))


@pytest.mark.parametrize("seed", range(4))
def test_random_calls_get_apaches_answers_and_leave_the_same_files(apache, hms, seed):
    stem, clients = unique("d") + "_", (hms, connect(urlsplit(apache).port))
    scripts = [Script(seed, stem, client) for client in clients]
    warehouses = [script.warehouse for script in scripts]
    succeeded = 0
    for number in range(CALLS_IN_A_RUN):
        (what, ours), (_, theirs) = (script.next_call() for script in scripts)
        got, expected = answer(ours, warehouses[0]), answer(theirs, warehouses[1])
        assert got == expected, f"call {number}: {what}"
        assert data_files(warehouses[0], stem) == data_files(warehouses[1], stem), f"call {number}: {what}"
        succeeded += not isinstance(got, str)
    assert succeeded > CALLS_IN_A_RUN / 3
