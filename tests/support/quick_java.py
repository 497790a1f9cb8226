"""A JAVA_HOME whose JVMs start in a third of the time, since starting them is most of the tests' work.

They do without the optimising compiler, and map Spark's classes from an archive. That is made once for each
virtual environment, while the first tests run.
"""

import importlib.metadata
import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
JARS = Path(importlib.util.find_spec("pyspark").origin).with_name("jars")
ARCHIVE = Path(sys.prefix, f"spark-{importlib.metadata.version('pyspark')}.jsa")

# An archive serves only a class path that begins with its jars. One that another Java made is ignored.
LAUNCHER = """#!/usr/bin/env bash
given=("$@")
for ((place = 0; place < $# - 1; place++)); do
  if [[ ${{given[place]}} = -cp && ${{given[place + 1]}} = *{jars}* && -e {archive} ]]; then
    given[place + 1]={jars}:${{given[place + 1]}}
    exec {java} {options} -Xlog:disable -XX:SharedArchiveFile={archive} "${{given[@]}}"
  fi
done
exec {java} {options} "$@"
"""


@contextmanager
def as_java_home():
    given = os.environ.get("JAVA_HOME")
    java = Path(given, "bin/java") if given else Path(shutil.which("java")).resolve()
    with tempfile.TemporaryDirectory(prefix="weft-java-") as name:
        home = Path(name)
        (home / "bin").mkdir()
        for program in java.parent.iterdir():
            if program != java:
                (home / "bin" / program.name).symlink_to(program)
        words = {"java": java, "jars": JARS / "*", "archive": ARCHIVE}
        quoted = {key: shlex.quote(str(word)) for key, word in words.items()}
        (home / "bin/java").write_text(LAUNCHER.format(options=OPTIONS, **quoted))
        (home / "bin/java").chmod(0o755)
        os.environ["JAVA_HOME"] = name
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
        maker = None if ARCHIVE.exists() else subprocess.Popen([sys.executable, __file__], cwd=home, **quiet)
        try:
            yield
        finally:
            if maker and maker.poll() is None:
                os.killpg(maker.pid, signal.SIGKILL)
                maker.wait()


def make_archive():
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_SUBMIT_OPTS="-XX:DumpLoadedClassList=classes")
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1"}
    spark = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
    spark.sql("CREATE TABLE t USING parquet AS SELECT id, count(*) AS n FROM range(9) GROUP BY id")
    spark.sql("SELECT to_json(struct(*)) FROM t JOIN t USING (id) ORDER BY id").collect()
    jvm = spark.sparkContext._gateway.proc
    jvm.stdin.close()
    jvm.wait()
    dump = ["-Xshare:dump", "-XX:SharedClassListFile=classes", "-XX:SharedArchiveFile=new.jsa"]
    subprocess.run(["bin/java", *dump, "-cp", JARS / "*"], check=True)
    Path(shutil.move("new.jsa", ARCHIVE.with_suffix(f".{os.getpid()}"))).replace(ARCHIVE)


if __name__ == "__main__":
    make_archive()
