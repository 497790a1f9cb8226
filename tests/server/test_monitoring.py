import os
import re
import signal

import httpx
import pytest
from hive_metastore.ttypes import MetaException, NoSuchObjectException
from prometheus_client.parser import text_string_to_metric_families

from tests.support.hive import Fabric
from tests.support.hubs import CHECKOUT, Refusal, run_sql, wait_for
from tests.support.jobs import register, save_job, start
from tests.support.repos import Project

SCRAPERS = "only for the scraper to use"


def get(hub, path, token=None, **headers):
    """On a connection of its own, so that any worker may answer."""
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.get(hub.url + path, headers=headers, trust_env=False, verify=False)


def scrape(hub):
    families = text_string_to_metric_families(get(hub, "/metrics", SCRAPERS).raise_for_status().text)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_are_closed_to_strangers_and_each_is_documented(hub, admin):
    tokens = (None, SCRAPERS, hub.new_user().token, admin.token)
    assert [get(hub, "/metrics", token).status_code for token in tokens] == [401, 401, 403, 200]
    page = (CHECKOUT / "docs/monitoring.md").read_text()
    names = re.findall(r"^# TYPE (\w+)", get(hub, "/metrics", admin.token).text, re.MULTILINE)
    assert names and [name for name in names if f"`{name}`" not in page] == []


def test_workers_answer_as_one_and_each_line_has_its_request_and_no_secret(
    new_hub, new_database_url, tmp_path
):
    hub = new_hub(WEFT_METRICS_TOKEN=SCRAPERS, WEFT_LOG_LEVEL="DEBUG").start("--workers", "2")
    admin, fabric = hub.admin, Fabric(hub)
    start(admin, save_job(Project(hub, tmp_path)), fabric)
    register(hub, fabric)
    clients = []

    def workers_seen():
        clients.append(fabric.connect())
        with pytest.raises(NoSuchObjectException):
            clients[-1].get_table("default", "absent")
        return (
            len(workers := {line["pid"] for line in hub.lines if line.get("protocol") == "thrift"}) == 2
            and workers
        )

    workers = wait_for(workers_seen)
    admin("query Chosen($name: String!) { chosen: user(name: $name) { id } }", name="hunter2")
    with pytest.raises(Refusal):
        admin("{ chosen }")
    get(hub, f"/chosen/{admin.token}?code=hunter2", Cookie="weft=hunter2")
    httpx.request("PROPFIND", f"{hub.url}/chosen", trust_env=False, verify=False)
    expected = {
        ("weft_requests_total", "get_table", "refused", "thrift"): len(clients),
        ("weft_request_duration_seconds_count", "get_table", "thrift"): len(clients),
        ("weft_request_duration_seconds_bucket", "60.0", "get_table", "thrift"): len(clients),
        ("weft_requests_total", "query user", "ok", "graphql"): 1,
        ("weft_requests_total", "POST /graphql", "refused", "graphql"): 1,
        ("weft_requests_total", "unknown", "refused", "http"): 1,
        ("weft_connections", "thrift"): len(clients),
        ("weft_workers",): 2,
        ("weft_database_up",): 1,
        ("weft_queued_tasks",): 1,
        ("weft_agents", "silent"): 1,
        ("weft_alerts", "pending"): 0,
        ("weft_schedule_lag_seconds",): 0,
    }
    wait_for(lambda: expected.items() <= scrape(hub).items())
    numbers = scrape(hub)
    assert numbers["process_resident_memory_bytes",] > 10**8 and "chosen" not in str(numbers).lower()

    os.kill(workers.pop(), signal.SIGKILL)
    wait_for(lambda: "Another takes its place" in hub.log)
    assert scrape(hub)["weft_requests_total", "get_table", "refused", "thrift"] == len(clients)

    assert (
        get(hub, "/healthz", **{"X-Request-Id": "from-the-proxy"}).headers["X-Request-Id"] == "from-the-proxy"
    )
    hub.sql("ALTER TABLE tokens RENAME TO misplaced")
    failure = get(hub, "/api/v1/session", admin.token, **{"X-Request-Id": '"not an id"'})
    assert failure.status_code == 500 and failure.headers["X-Request-Id"] in failure.json()["message"]
    with pytest.raises(MetaException) as refused:
        fabric.connect().get_table("default", "absent")
    hub.sql("ALTER TABLE misplaced RENAME TO tokens")
    for message in (failure.json()["message"], refused.value.message):
        request_id = re.search(r"under request (\w+)\.$", message)[1]

        def its_lines(request_id=request_id):
            return (
                len(lines := [one for one in hub.lines if one.get("request_id") == request_id]) == 2 and lines
            )

        cause, access = wait_for(its_lines)
        assert "Traceback" in cause["exception"] and (access["outcome"], access["code"]) == (
            "error",
            "INTERNAL",
        )
    (asked,) = [line for line in hub.lines if line.get("operation") == "query user"]
    assert (asked["user"], asked["status"], asked["level"]) == ("admin", 200, "info")
    assert not [secret for secret in ("hunter2", admin.token, SCRAPERS) if secret in hub.log]

    name, outside = hub.sql("SELECT current_database()")[0][0], new_database_url()
    run_sql(outside, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    run_sql(outside, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name)
    assert scrape(hub)["weft_database_up",] == 0
    run_sql(outside, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert hub.stop() == 0 and not list((hub.home / "metrics").iterdir())
