import pytest

from hub.errors import HubError
from hub.workflows.plan import compile_plan
from tests.support.repos import write_files

CLEAN = {
    "workflow.toml": '[parameters]\nleast = 1\n\n[outputs.total]\ndataset = "Shop.Total"\n',
    "steps/total.sql": "WITH Big AS (SELECT * FROM KEPT) SELECT sum(n) FROM big -- é\n",
    "steps/kept.sql": "SELECT n, details:size FROM shop.numbers JOIN range(3) WHERE n > :least;\n",
    "config/prod.toml": "[parameters]\nleast = 5\n[spark]\nspark.sql.ansi.enabled = false\n",
}


def plan_of(tmp_path, files, fabric="prod"):
    write_files(tmp_path / "workflows/w", files)
    return compile_plan(tmp_path, "w", fabric)


def test_the_graph_is_read_from_the_code_and_a_fabric_overrides_parameters(tmp_path):
    plan = plan_of(tmp_path, CLEAN)
    assert list(plan.steps) == ["kept", "total"]
    assert plan.outputs == {"shop.total": "total"}
    assert (plan.parameters, plan.settings) == ({"least": 5}, {"spark.sql.ansi.enabled": "false"})
    assert plan_of(tmp_path, CLEAN, "test").parameters == {"least": 1}


def test_files_saved_on_windows_give_the_same_plan(tmp_path):
    saved = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in CLEAN.items()}
    assert plan_of(tmp_path / "a", saved) == plan_of(tmp_path / "b", CLEAN)


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("steps/kept.sql", "SELECT 1\nFROM WHERE", r"steps/kept.sql:2:\d+: syntax error"),
        ("steps/kept.sql", "SELECT 'open", "steps/kept.sql: the SQL cannot be read"),
        ("steps/kept.sql", "DROP TABLE shop.orders", "one SELECT"),
        ("steps/kept.sql", "SELECT 1; SELECT 2", "one SELECT"),
        ("steps/kept.sql", "WITH a AS (SELECT 1) INSERT INTO shop.x SELECT * FROM a", "one SELECT"),
        ("steps/kept.sql", "", "one SELECT"),
        ("steps/kept.sql", "SELECT * FROM orders", "no step 'orders'"),
        ("steps/kept.sql", "SELECT 1 WHERE EXISTS (SELECT * FROM total)", "cycle"),
        ("steps/kept.sql", "SELECT :other", ":other has no value"),
        ("steps/kept.sql", "SELECT 'é'".encode("latin-1"), "UTF-8"),
        ("steps/a-b.sql", "SELECT 1", "Rename the file"),
        ("workflow.toml", "[outputs", r"workflow.toml: .*"),
        ("workflow.toml", '[outputs.total]\ndataset = "total"', "outputs.total.dataset"),
        ("workflow.toml", '[parameters]\nleast = 1\n[outputs.x]\ndataset = "a.b"', "'x' is not a step"),
        ("workflow.toml", '[outputs.total]\ndataset = "a.b"\nmode = "apend"', "outputs.total.mode"),
        ("config/prod.toml", '[parameters]\nleast = "1"', "'least' is of type str"),
        ("config/prod.toml", "[parameters]\nlest = 1", "config/prod.toml: 'lest'"),
    ],
)
def test_a_fault_names_its_file_and_cause(tmp_path, path, content, message):
    with pytest.raises(HubError, match=message):
        plan_of(tmp_path, CLEAN | {path: content})
