"""Real agents, each a `weft agent` process, and tasks that show what becomes of their processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.hubs import unique, wait_for
from tests.support.jobs import register

QUICK = {
    "spark.master": "local[1]",
    "spark.sql.shuffle.partitions": "1",
}


class Agent:
    def __init__(self, hub, fabric, *options, **environment):
        self.name = unique("agent")
        self.token = register(hub, fabric, self.name)
        self.log_file = hub.home.with_name(f"{self.name}.log")
        self.scratch = hub.home.with_name(self.name)
        self.scratch.mkdir()
        given = {"WEFT_URL": hub.url, "WEFT_TOKEN": self.token, "TMPDIR": str(self.scratch)}
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "hub", "agent", *options],
                env=os.environ | given | environment,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self.log_file.read_text()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.send_signal(signal.SIGCONT)
        status = self.process.wait(60)
        assert "Traceback" not in self.log, self.log
        return status


def default_cluster(api, fabric):
    query = "query($n: String!) { fabric(name: $n) { clusters { nodes { id running { openedAt } } } } }"
    return api(query, n=fabric.name)["clusters"]["nodes"][0]


def set_cluster(api, fabric, settings=None, **compute):
    mutation = (
        "mutation($id: ID!, $input: ComputeInput!) { setCompute(entity: $id, input: $input) { isWarm } }"
    )
    api(
        mutation,
        id=default_cluster(api, fabric)["id"],
        input={"settings": QUICK | (settings or {}), **compute},
    )


def python(name, code, more=""):
    """A task for `save_job`."""
    return f"{name}\npython = {json.dumps(code)}\n{more}"


def lingering(file):
    """Code that starts a daemon, notes its own, the JVM's and the daemon's ids, and waits until the file is gone.

    A later attempt finds the file, and fails if one of them is alive.
    """
    return f"""
import os, pathlib, subprocess, time
file = pathlib.Path("{file}")
if file.exists():
    assert not [pid for pid in file.read_text().split() if os.path.exists("/proc/" + pid)]
else:
    daemon = subprocess.check_output("trap '' TERM; setsid sleep 600 > /dev/null & echo $!", shell=True, text=True)
    file.with_suffix(".new").write_text(f"{{os.getpid()}} {{spark._jvm.ProcessHandle.current().pid()}} {{daemon}}")
    print("lingering")
    file.with_suffix(".new").rename(file)
    while file.exists():
        time.sleep(0.05)
"""


def noted_in(file):
    wait_for(file.exists, 120)
    return [int(pid) for pid in file.read_text().split()]


def alive(pids):
    def state(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
        except OSError:
            return "Z"

    return [pid for pid in pids if state(pid) != "Z"]


def attempts_of(run):
    return [attempt for task in run["tasks"] for attempt in task["attempts"]]
