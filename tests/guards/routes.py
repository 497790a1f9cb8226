"""The hub's HTTP routes, and for each a request that works for whoever has the right."""

from unittest.mock import MagicMock
from uuid import uuid4

import httpx
from fastapi.routing import iter_route_contexts

from hub.server.http import _application
from tests.support.streams import lines, page_view

_http = httpx.Client(timeout=60, trust_env=False)


def route_table():
    """Such as "GET /healthz". HEAD goes with GET."""
    return {
        f"{method} {route.path or route.original_route.path}"
        for route in iter_route_contexts(_application(MagicMock(), None, MagicMock()).routes)
        for method in route.methods or ["WEBSOCKET"]
        if method != "HEAD"
    }


def requests(w, has_right):
    """For each route its path and the rest. An agent's proof is its token or its lease."""
    git, lease = f"/git/{w.project.name}.git", {"lease": w.lease if has_right else str(uuid4())}
    agent = {"token": w.agent.token} if has_right else {}
    own = {"instance": w.agent.instance, "leases": list(w.agent.leases)}
    password = w.secrets["a password"] if has_right else "not the password"

    def of_agent(ending, body, **more):
        return {f"POST /api/v1/agent/{ending}": {"json": body, **more}}

    return {
        "POST /api/v1/session": {"json": {"user": w.member.name, "password": password}},
        "GET /git/{name}.git/info/refs": {"path": f"{git}/info/refs?service=git-upload-pack"},
        "POST /git/{name}.git/git-upload-pack": {"path": f"{git}/git-upload-pack", "content": b"0000"},
        "POST /git/{name}.git/git-receive-pack": {"path": f"{git}/git-receive-pack", "content": b"0000"},
        "GET /metrics": {},
        "POST /api/v1/lineage": {"json": w.lineage_event},
        "GET /api/v1/errands/{errand}/rows.{ending}": {"path": f"/api/v1/errands/{w.errand}/rows.csv"},
        "POST /api/v1/runs": {"json": {"job": w.job, "fabric": w.other.name}},
        "GET /api/v1/runs/{run}": {"path": f"/api/v1/runs/{w.run}"},
        "POST /streams/{fabric}/{name}": {
            "path": f"/streams/{w.fabric.name}/{w.stream.name}",
            "content": lines([page_view(2)]),
        },
        **of_agent("claim", own | w.agent.place | {"free_slots": 0, "wait_seconds": 0}, **agent),
        **of_agent("renew", own | {"clusters": [], "runs": []}, **agent),
        **of_agent("ask/{name:path}", lease | {"body": {"table": "shop.t"}}, path="/api/v1/agent/ask/write"),
        **of_agent("log", lease | {"number": 0, "text": "a line"}),
        **of_agent("cluster/open", lease),
        **of_agent("cluster/close", {"id": str(uuid4())}),
        **of_agent("finish", lease | {"status": "succeeded"}),
    }


def send(hub, route, token, path=None, **body):
    method, pattern = route.split()
    headers = {"Origin": hub.url} | ({"Authorization": f"Bearer {token}"} if token else {})
    _http.cookies.clear()
    return _http.request(method, hub.url + (path or pattern), headers=headers, **body)
