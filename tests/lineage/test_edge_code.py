"""The code and expressions behind an edge."""

from tests.support.access import user_with
from tests.support.lineage import EDGE, report, spelled, view, workflow
from tests.support.repos import commit, git

EXPLAIN = """query($kind: EdgeKind!, $source: ID!, $target: ID!, $from: String, $to: String) {
    explainEdge(kind: $kind, source: $source, target: $target, sourceColumn: $from, targetColumn: $to) {
        edge { madeBy { kind } } code { path text expressions { line text } } } }"""


def explain(api, kind, source, target, source_column=None, target_column=None):
    return api(EXPLAIN, kind=kind, source=source, target=target, to=target_column, **{"from": source_column})


def expressions(*arguments):
    (found,) = explain(*arguments)
    return [[(one["line"], one["text"]) for one in code["expressions"]] for code in found["code"]]


def test_an_edge_gives_the_expressions_that_carry_it_to_those_who_may_read_them(
    hub, admin, project, db, orders
):
    first = f"""SELECT o.day, -- amount
        round(o.amount, 2) AS net, r.amount AS refund, 'amount' AS label,
        extract(YEAR FROM o.day) AS year
        FROM {orders} o LEFT JOIN {db}.refunds r ON r.id = o.id
        WHERE o.status IS DISTINCT FROM 'void' AND o.amount > 0"""
    second = "WITH t AS (SELECT day, net * 2 AS twice, net AS spare FROM s1)\nSELECT sum(twice) total FROM t GROUP BY day"
    project.save(workflow("daily", daily := f"{db}.daily", first, second, "SELECT * FROM s2"))

    assert expressions(admin, "DIRECT", orders, daily, "AMOUNT", "total") == [
        [(2, "round(o.amount, 2) AS net")],
        [(1, "net * 2 AS twice"), (2, "sum(twice) total")],
        [(1, "*")],
    ]
    where = (5, "WHERE o.status IS DISTINCT FROM 'void' AND o.amount > 0")
    assert expressions(admin, "INDIRECT", orders, daily, "status") == [[where], [], []]
    assert expressions(admin, "INDIRECT", orders, daily, "day") == [
        [(1, "o.day")],
        [(1, "day"), (2, "GROUP BY day")],
        [],
    ]
    assert expressions(admin, "TABLE", orders, daily) == [[(4, f"FROM {orders} o")], [], []]
    assert explain(admin, "DIRECT", orders, daily, "email", "total") == []

    reader = user_with(hub, ("read", f"schema:{db}"))
    assert explain(reader, "TABLE", orders, daily) == [{"edge": {"madeBy": None}, "code": []}]
    assert explain(hub.new_user(), "TABLE", orders, daily) == []


def test_views_jobs_and_reports_are_explained(hub, admin, hms, project, db, orders):
    hms.create_table(view(db, "big", "size double", f"SELECT amount / 10 FROM {orders}"))
    assert expressions(admin, "DIRECT", orders, f"{db}.big", "amount", "size") == [[(1, "amount / 10")]]
    shown = explain(admin, "TABLE", orders, f"report:{report(admin, orders)}")
    assert shown == [{"edge": {"madeBy": {"kind": "REPORT"}}, "code": []}]

    sql = f"CREATE TABLE {db}.copy AS SELECT id + 1 AS next FROM {orders}"
    project.save({"jobs/copy.toml": f'[[tasks]]\nname = "copy"\nsql = "{sql}"\n'})
    assert expressions(admin, "DIRECT", orders, f"{db}.copy", "id", "next") == [[(1, "id + 1 AS next")]]
    of_job = user_with(hub, ("read", f"schema:{db}"), ("read", f"job:{project.name}/copy"))
    assert explain(of_job, "TABLE", orders, f"{db}.copy") == [
        {"edge": {"madeBy": {"kind": "JOB"}}, "code": []}
    ]


def test_a_diff_lists_the_edges_whose_expressions_changed(admin, project, db, orders):
    def daily(*steps):
        return workflow("daily", f"{db}.daily", *steps)

    project.save(daily(f"SELECT day, sum(amount) AS total, max(id) AS top FROM {orders} GROUP BY day"))
    clone = project.clone(branch="next")
    commit(
        clone,
        daily(
            f"SELECT * FROM {orders}",
            "select day, avg(amount) as total,\n MAX( id ) as top from s1 group by day",
        ),
    )
    git(clone, "push", "origin", "next")
    found = admin(f'{{ lineageDiff(project: "{project.name}", head: "next") {{ changed {{ {EDGE} }} }} }}')
    assert spelled(found["changed"], db) == {"orders.amount>daily.total"}
