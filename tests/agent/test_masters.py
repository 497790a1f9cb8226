"""A real standalone master with two workers, and a real Spark Connect server, all on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pyspark
import pytest

from hub.agent.processes import end_family, family_of
from tests.support.agents import QUICK, alive, attempts_of, lingering, noted_in, python, set_cluster
from tests.support.hive import Fabric
from tests.support.hubs import wait_for
from tests.support.jobs import cancel, ended, log_of, save_job, start

SPARK_HOME = Path(pyspark.__file__).parent
LOOPBACK = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}


def free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def daemon(tmp_path):
    """Starts one of the wheel's programs, and gives its log."""
    started = []
    environment = os.environ | {
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(tmp_path),
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false",
        "PYSPARK_PYTHON": sys.executable,
    }

    def launch(program, *arguments):
        log = tmp_path / f"daemon-{len(started)}.log"
        with log.open("w") as output:
            command = [SPARK_HOME / "bin" / program, *map(str, arguments)]
            options = {"stdout": output, "stderr": output, "start_new_session": True}
            started.append(subprocess.Popen(command, env=environment, cwd=tmp_path, **options))
        return log

    yield launch
    for process in started:
        process.kill()
        end_family(process.pid, process.pid)
        process.wait()


def test_a_retry_on_a_standalone_master_first_ends_the_earlier_application(
    hub, admin, project, daemon, new_agent, tmp_path
):
    port, page = free_port(), free_port()
    master, place = f"spark://127.0.0.1:{port}", ("--host", "127.0.0.1", "--webui-port")
    log = daemon("spark-class", "org.apache.spark.deploy.master.Master", *place, page, "--port", port)
    for name in ("one", "two"):
        own = ("--cores", 1, "--memory", "1g", "--work-dir", tmp_path / name)
        daemon("spark-class", "org.apache.spark.deploy.worker.Worker", *place, 0, *own, master)
    wait_for(lambda: len(re.findall("Registering worker", log.read_text())) >= 2, 120)

    fabric = Fabric(hub, profile="standalone")
    own = {
        "spark.master": master,
        "spark.master.ui.port": str(page),
    }
    project.save({"lib/places.py": "import os\ndef here(_): return [os.getcwd()]"})
    on_both = "import places; print(sorted(spark.sparkContext.parallelize([1, 2], 2).barrier().mapPartitions(places.here).collect()))"
    # Spark schedules a stage on both at once only without dynamic allocation.
    set_cluster(admin, fabric, LOOPBACK | own | {"spark.dynamicAllocation.enabled": "false"})
    waits = "import time\nwhile spark._jsc.sc().getExecutorIds().size() < 2: time.sleep(0.1)\n"
    job = save_job(
        project,
        python(
            "lingers",
            lingering(tmp_path / "pids").replace("assert not", ""),
            'retries = 1\nretry_delay = "0s"',
        ),
        python("spreads", waits + on_both),
        'writes\nsql = "CREATE TABLE spread USING parquet AS SELECT * FROM range(10)"',
    )
    first = new_agent(fabric, "--slots", "1", SPARK_HOME=str(SPARK_HOME), SPARK_LOCAL_IP="127.0.0.1")
    run_id = start(admin, job, fabric)
    noted_in(tmp_path / "pids")
    wait_for(lambda: "lingering" in log_of(admin, run_id))

    # As if its machine hung: the master still holds the application when the hub gives up on it.
    hung = [first.process.pid, *family_of(first.process.pid)]
    try:
        for pid in hung:
            os.kill(pid, signal.SIGSTOP)
        hub.sql("UPDATE attempts SET expires_at = now() WHERE run_id = $1", int(run_id))
        new_agent(fabric, SPARK_LOCAL_IP="127.0.0.1")
        done = ended(admin, run_id, 240)
    finally:
        for pid in alive(hung):
            os.kill(pid, signal.SIGCONT)
    assert done["status"] == "SUCCEEDED", log_of(admin, run_id)
    lost, *later = attempts_of(done)
    [application] = {attempt["application"] for attempt in later}
    assert f"{tmp_path}/one/{application}/" in log_of(admin, run_id)
    assert f"{tmp_path}/two/{application}/" in log_of(admin, run_id)
    assert later[-1]["written"] == [{"dataset": {"name": "default.spread"}, "rows": 10}]

    def ended_applications():
        state = httpx.get(f"http://127.0.0.1:{page}/json/", trust_env=False).json()
        return {one["id"]: one["state"] for one in state["completedapps"]}

    wait_for(lambda: ended_applications() == {lost["application"]: "KILLED", application: "FINISHED"})


def test_spark_connect_runs_scripts_and_a_cancel_ends_their_queries(
    hub, admin, project, daemon, new_agent, tmp_path
):
    pytest.importorskip("grpc_status", reason="It needs the extra `connect`.")
    port = free_port()
    own = {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": port}
    options = [f"--conf={name}={value}" for name, value in (QUICK | LOOPBACK | own).items()]
    log = daemon(
        "spark-submit", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer", *options
    )
    wait_for(lambda: "server started" in log.read_text(), 120)
    fabric = Fabric(hub, profile="connect")
    set_cluster(admin, fabric, {"spark.remote": f"sc://127.0.0.1:{port}"})
    new_agent(fabric)
    project.save({"lib/answers.py": "def of(_): return 42"})
    asks = "import answers; from pyspark.sql.functions import udf; print(spark.range(1).select(udf(answers.of, 'int')('id')).first()[0])"
    endless = "SELECT reflect('java.lang.Thread', 'sleep', 600000L) FROM range(1)"
    # The first attempt is killed without a word to the server, whose one core its query goes on holding.
    dies = f"import os; open('{tmp_path}/pid', 'w').write(str(os.getpid()))\n"
    waits = python("waits", f'{dies}spark.sql("{endless}").collect()', 'retries = 1\nretry_delay = "0s"')
    job = save_job(project, python("asks", asks), waits)
    run_id = start(admin, job, fabric)
    wait_for(lambda: len(re.findall(r"Running task", log.read_text())) == 2, 120)
    os.kill(*noted_in(tmp_path / "pid"), signal.SIGKILL)
    wait_for(lambda: len(re.findall(r"Running task", log.read_text())) == 3)
    assert "42\n" in log_of(admin, run_id)
    cancel(admin, run_id)
    assert ended(admin, run_id)["status"] == "CANCELLED"
    # The cancelled query must have given that core up.
    again = ended(
        admin, start(admin, save_job(project, python("counts", "spark.range(5).collect()")), fabric)
    )
    assert again["status"] == "SUCCEEDED" and attempts_of(again)[0]["application"].startswith("connect-")
