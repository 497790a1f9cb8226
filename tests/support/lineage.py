"""Short ways to write workflows and views, and to read their lineage."""

import random

from tests.support.hive import table
from tests.support.hubs import unique
from tests.support.repos import commit, git

END = "name column"
EDGE = f"kind hops source {{ {END} }} target {{ {END} }} madeBy {{ kind name }} file files commit"
WALK = f"""query($of: ID!, $direction: Direction! = UPSTREAM, $column: String, $allColumns: Boolean! = false,
    $indirect: Boolean! = false, $depth: Int! = 10, $project: String, $ref: String) {{
    lineage(of: $of, direction: $direction, column: $column, allColumns: $allColumns, indirect: $indirect,
        depth: $depth, project: $project, ref: $ref) {{
        edges {{ {EDGE} }} reached {{ {END} }} unresolved {{ dataset reason }} isTruncated }} }}"""


def workflow(name, dataset, *steps, more=""):
    """The steps are s1, s2 and so on, and the last is written. One that starts with `def` is Python."""
    files = {f"workflows/{name}/workflow.toml": f'[outputs.s{len(steps)}]\ndataset = "{dataset}"\n{more}'}
    for number, text in enumerate(steps, 1):
        files[f"workflows/{name}/steps/s{number}.{'py' if 'def ' in text else 'sql'}"] = text
    return files


def tangle(database, size):
    """A job whose tables are all downstream of `t0`, in layers of 50. Most read two of the layers before."""
    choose, statements = random.Random(size), []
    for number in range(1, size):
        first = (number - 1) // 50 * 50 + 1
        sources = choose.sample(range(max(first - 100, 1), first), 2) if first > 1 else [0]
        if first > 1 and number % 5 == 0:
            sources.append(number - 50)
        reads = " UNION ALL ".join(f"SELECT id FROM {database}.t{source}" for source in sources)
        statements.append(f"CREATE TABLE {database}.t{number} AS {reads}")
    return {"jobs/tangle.toml": '[[tasks]]\nname = "all"\nsql = """\n' + ";\n".join(statements) + '"""\n'}


def view(database, name, columns, text):
    made = table(database, name, columns, kind="VIRTUAL_VIEW")
    made.viewOriginalText = made.viewExpandedText = text
    return made


def report(api, *inputs, owners=()):
    given = {"name": unique("report"), "inputs": inputs, "owners": owners}
    return api("mutation($in: CreateReportInput!) { createReport(input: $in) { name } }", **{"in": given})[
        "name"
    ]


def walk(api, of, **options):
    return api(WALK, of=of, **options)


def spelled(edges, database):
    """Each as `orders.amount>daily.total`, with `~` for an indirect one."""

    def end(one):
        return ".".join(filter(None, (one["name"].removeprefix(f"{database}."), one["column"])))

    return {f"{end(e['source'])}{'~' if e['kind'] == 'INDIRECT' else '>'}{end(e['target'])}" for e in edges}


def edges(api, of, **options):
    return spelled(walk(api, of, **options)["edges"], of.partition(".")[0])


def columns_into(api, dataset, **options):
    return edges(api, dataset, **{"allColumns": True, "indirect": True, "depth": 1} | options)


def push(clone, files, *arguments):
    """Whether it was taken, and the hub's lines."""
    commit(clone, files)
    done = git(clone, "push", *(arguments or ("origin", "HEAD")), check=False)
    told = [line[8:].rstrip() for line in done.stderr.splitlines() if line.startswith("remote: ")]
    # A build fault begins with its file.
    return done.returncode == 0, [line for line in told if not line.startswith("workflows/")]


def set_aspect(api, entity, name, **document):
    api.do("PutAspect", entity=entity, name=name, document=document)
