"""A fabric with a real agent and a warm Spark, which the tests of errands share."""

from tests.support.agents import Agent, set_cluster
from tests.support.hive import Fabric
from tests.support.hubs import Refusal, unique

ERRAND = """id status error errorCode answer log isTruncated columns { name type }
    rows(first: 1000) { totalCount nodes }"""


def outcome_of(api, errand_id):
    """The errand, once it has ended."""
    query = f"query($id: ID!) {{ errand(id: $id, waitSeconds: 60) {{ {ERRAND} }} }}"
    for _ in range(5):
        if (errand := api(query, id=errand_id))["status"] not in ("QUEUED", "RUNNING"):
            return errand
    raise AssertionError(f"the errand did not end in time: {errand}")


def succeeded(api, errand_id):
    """Its failure is raised as a Refusal."""
    errand = outcome_of(api, errand_id)
    if errand["error"]:
        raise Refusal({"message": errand["error"], "extensions": {"code": errand["errorCode"]}})
    return errand


def send_sql(api, fabric, sql, **more):
    mutation = "mutation($input: RunSqlInput!) { runSql(input: $input) { id } }"
    return api(mutation, input={"fabric": fabric.name, "sql": sql} | more)["id"]


class Worker:
    """Its agent shares the hub's OS user, so it runs code for admins only. Each user costs a new Spark."""

    def __init__(self, hub):
        self.hub, self.fabric = hub, Fabric(hub)
        set_cluster(hub.admin, self.fabric, isWarm=True, idleSeconds=3600)
        self.agent = Agent(hub, self.fabric, "--slots", "4")

    def sql(self, text, api=None, **more):
        """Its rows, each as a list."""
        api = api or self.hub.admin
        return succeeded(api, send_sql(api, self.fabric, text, **more))["rows"]["nodes"]

    def new_database(self):
        self.sql(f"CREATE DATABASE {(name := unique('db'))}")
        return name
