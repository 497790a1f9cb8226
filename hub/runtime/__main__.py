"""A short-lived Spark: reads its settings and job from standard input, and leaves the outcome in a file."""

import os
import pickle
import sys
import threading
from pathlib import Path

from pyspark.sql import SparkSession

from hub.runtime.runner import run_job


def _end_with_parent() -> None:
    """The parent holds standard input open while it lives. The JVM in turn ends with this process."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    settings, job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    if job.modules:
        archive = Path(sys.argv[1]).with_name("weft_modules.zip")
        archive.write_bytes(job.modules)
        spark.sparkContext.addPyFile(str(archive))
    try:
        Path(sys.argv[1]).write_bytes(pickle.dumps(run_job(spark, job)))
    finally:
        spark.stop()


main()
