"""The kinds of work that need more of Weft than `hub.runtime` has.

Each takes a Spark session and the task. It prints its progress, raises `Failed`, and gives its answer.
"""

DUTIES = {
    "load": "hub.agent.duties.load:run",
    "pushdown": "hub.agent.duties.pushdown:run",
    "staging": "hub.agent.duties.staging:run",
    "script": "hub.agent.duties.script:run",
    "syntax": "hub.agent.duties.script:check_syntax",
    "query": "hub.agent.duties.query:run",
    "probe": "hub.agent.duties.probe:run",
    "profile": "hub.agent.duties.profile:run",
    "preview": "hub.agent.duties.draft:preview",
    "test": "hub.agent.duties.draft:test",
    "kernel": "hub.agent.duties.kernel:run",
    "speed": "hub.agent.duties.speed:run",
    "batch": "hub.agent.duties.batch:run",
    "jdbc_server": "hub.agent.bi.server:run",
}
