import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import pyspark
import pytest

from hub.runtime import scala
from hub.runtime.task import Task, TaskOutcome

AWKWARD = 'a"""$x \\u0022 \\ é\n:quit\n'


@pytest.fixture
def shell(tmp_path):
    def run(text, /, **parameters):
        folder = tmp_path / 'a "task"'
        settings = {
            "ui.enabled": "false",
            "sql.catalogImplementation": "in-memory",
            "driver.host": "127.0.0.1",
        }
        ended = subprocess.run(
            [Path(pyspark.__file__).parent / "bin/spark-shell", "--master=local[1]"]
            + [f"--conf=spark.{key}={value}" for key, value in settings.items()],
            input=scala.shell_input(Task("scala", None, text, "jobs/x.scala", parameters, "default"), folder),
            env=os.environ
            | {
                "SPARK_LOCAL_IP": "127.0.0.1",
                "PYSPARK_PYTHON": sys.executable,
                "PYSPARK_DRIVER_PYTHON": sys.executable,
            },
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert ended.returncode == 1
        return scala.outcome(folder, ended.returncode), ended.stdout

    return run


def test_a_script_gets_its_values_and_an_exception_fails_it_after_its_writes(shell, tmp_path):
    outcome, log = shell(
        """case class Line(text: String)
        import spark.implicits._
        Seq(1, 2).toDS().map(_ => Line(parameters("text").toString)).write.saveAsTable("a")
        java.nio.file.Files.write(java.nio.file.Paths.get("seen"), spark.table("a").first().getString(0).getBytes("UTF-8"))
        println(Seq(run_date.plusDays(1), parameters("n") == 3L, parameters("x") == 0.5, parameters("on") == true))
        throw new IllegalStateException("outer", new RuntimeException("inner"))""",
        run_date=date(2031, 4, 9), text=AWKWARD, n=3, x=0.5, on=True,
    )  # fmt: skip
    error = (
        "jobs/x.scala:6: java.lang.IllegalStateException: outer Caused by: java.lang.RuntimeException: inner"
    )
    assert outcome == TaskOutcome(f"The script failed: {error}", {"default.a": 2}, ["default.a"])
    assert (tmp_path / "seen").read_text() == AWKWARD
    assert "List(2031-04-10, true, true, true)" in log


def test_a_compile_error_fails_with_its_message_before_anything_runs(shell):
    outcome, log = shell('println("it " + "ran")\nval n: Int = spark.version')
    assert outcome.error.endswith("not compile: jobs/x.scala:2: type mismatch; found : String required: Int")
    assert "it ran" not in log


def test_the_exit_status_counts_only_once_the_script_has_begun(tmp_path):
    scala.shell_input(Task("scala", text="sys.exit(3)", path="x.scala"), tmp_path)
    assert "before the script began" in scala.outcome(tmp_path, 0).error
    (tmp_path / "started").touch()
    (tmp_path / "tables").write_text(
        "written a.b 1\nwritten a.b 2\nwritten a.c\nwritten a.c 1\nwritten a.d 1"
    )
    assert scala.outcome(tmp_path, 0) == TaskOutcome(None, {"a.b": 3, "a.c": None}, [])
    assert scala.outcome(tmp_path, 3).error == "The script x.scala exited with status 3."
