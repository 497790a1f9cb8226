import json
from decimal import Decimal

from tests.support.repos import commit, git


def expected_on_prod():
    days = {}
    for number in range(10_000):
        amount = Decimal(number * 7919 % 12000 + 1) / 100
        if number % 10 not in (3, 8) and amount >= 1:
            days.setdefault(f"2031-04-{7 + number % 7:02}", []).append(amount)
    return [(day, len(amounts), sum(amounts)) for day, amounts in sorted(days.items())]


def test_the_demo_runs_from_a_wheel_and_running_it_again_changes_nothing(demo, tmp_path):
    hub = demo
    assert f"{hub.url}/graphiql" in hub.log

    git(tmp_path, "clone", f"{hub.url}/git/shop.git".replace("://", f"://x:{hub.admin.token}@"))
    clone = tmp_path / "shop"
    own_commit = commit(
        clone, {"workflows/daily_revenue/steps/paid.sql": "SELECT * FROM shop.orders LIMIT 1"}
    )
    git(clone, "push")

    position = hub.last_position()
    again = hub.cli("demo", "--json")
    assert again.returncode == 0, again.stderr
    assert hub.last_position() == position
    result = json.loads(again.stdout)
    rows = [(row["order_date"], row["orders"], Decimal(row["revenue"])) for row in result["rows"]]
    assert rows == expected_on_prod()
    assert result["answer"]["workflow"]["code"]["commit"] == own_commit
    forms = result["answer"]["dataset"]["physicalDatasets"]
    assert [form["fabric"]["name"] for form in forms] == ["prod", "test"]
    (pin,) = result["answer"]["workflow"]["project"]["deployments"]
    assert pin == {"fabric": {"name": "prod"}, "commit": git(clone, "rev-parse", "HEAD~1")}
    assert hub.cli("pull-schemas", "--fabric", "prod", cwd=clone).returncode == 0
    assert git(clone, "status", "--short") == ""

    (schedule,) = hub.admin("{ schedules { nodes { name parent { name } } } }")["nodes"]
    assert schedule == {"name": "every_night", "parent": {"name": "nightly"}}
    job = hub.cli("job", "run", "shop/nightly", "--fabric", "prod", "--wait")
    assert job.returncode == 0 and "shop.daily_revenue (7 rows)" in job.stdout, job.stderr
    assert (
        f"prod: run 1 at commit {pin['commit'][:8]}"
        in hub.cli("dataset", "show", "shop.revenue_trend").stdout
    )
    assert "shop.customer_value.tier" in hub.cli("lineage", "shop.orders.amount").stdout

    run = hub.cli("run", "daily_revenue", "--fabric", "test", "--json", cwd=clone / "workflows")
    assert json.loads(run.stdout) == [{"dataset": "shop.daily_revenue", "rows": 1}], run.stderr

    git(clone, "revert", "--no-edit", "HEAD")
    git(clone, "push")
    assert hub.cli("build", cwd=clone).returncode == 0
    assert hub.cli("test", cwd=clone).stdout.endswith("4 passed, 0 failed\n")
    assert hub.cli("init", tmp_path / "new").returncode == 0
    assert (tmp_path / "new/.github/workflows/weft.yml").exists()


def test_the_demo_leaves_a_teams_own_shop_alone(new_hub):
    hub = new_hub().start()
    hub.admin.do("CreateProject", name="shop")
    hub.admin.do("CommitFiles", project="shop", message="Ours", files=[{"path": "a", "content": "a"}])
    position = hub.last_position()
    done = hub.cli("demo")
    assert done.returncode == 1
    assert "CONFLICT: This hub has a project named shop" in done.stderr
    assert hub.last_position() == position
