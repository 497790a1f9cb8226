"""Runs a job on a short-lived PySpark that uses a fabric's metastore."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hub.client import spark_conf
from hub.client.connection import Client
from hub.errors import RunFailed, Unavailable
from hub.runtime.job import Job, Outcome

_HADOOP_USER = "weft"
# Another Spark's installation and settings must not mix with the PySpark that Weft brings.
_NOT_INHERITED = ("WEFT_", "SPARK_", "PYSPARK_", "HADOOP_", "YARN_", "HIVE_")


def run_on_fabric(client: Client, fabric: str, job: Job) -> Outcome:
    found = spark_conf.describe_fabric(client, fabric)
    if not shutil.which(Path(home, "bin/java") if (home := os.environ.get("JAVA_HOME")) else "java"):
        raise Unavailable(
            "Spark needs Java 17 or newer. Install it with `apt-get install default-jre-headless` or "
            "`brew install --cask temurin@21`, or correct JAVA_HOME."
        )
    with tempfile.TemporaryDirectory(prefix="weft-spark-", ignore_cleanup_errors=True) as folder:
        spark_conf.write_conf(Path(folder), found, client.token, [_HADOOP_USER])
        outcome = _run(Path(folder), found["metastoreUri"], job)
    if outcome.error:
        raise RunFailed(outcome.error)
    return outcome


def _run(scratch: Path, metastore_uri: str, job: Job) -> Outcome:
    settings = {
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(scratch),
        "spark.hadoop.hive.exec.scratchdir": str(scratch / "hive"),
        **{key: value for plan in job.plans for key, value in plan.settings.items()},
        # A workflow's own settings must not send the token elsewhere.
        "spark.hadoop.hive.metastore.uris": metastore_uri,
    }
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    environment |= {
        "SPARK_CONF_DIR": str(scratch),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "HADOOP_USER_NAME": _HADOOP_USER,
        "PYSPARK_PYTHON": sys.executable,
    }
    log, result = scratch / "spark.log", scratch / "outcome"
    command = [sys.executable, "-m", "hub.runtime", str(result)]
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, cwd=scratch, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
        ) as spark,
    ):
        assert spark.stdin
        spark.stdin.write(pickle.dumps((settings, job)))
        spark.stdin.flush()
        spark.wait()
    if not result.exists():
        lines = [
            line for line in log.read_text(errors="replace").splitlines() if line and not line[0].isspace()
        ]
        telling = [line for line in lines if not line.startswith("Traceback")][-6:]
        raise RunFailed(
            "\n".join([f"Spark ended with status {spark.returncode}. Its log ends with:", *telling])
        )
    outcome: Outcome = pickle.loads(result.read_bytes())
    return outcome
