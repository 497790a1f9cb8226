"""Cancels an errand's Spark jobs when the agent says so, which spares its sender a new Spark."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyspark.sql import SparkSession

from hub.runtime.sessions import has_jvm

_LOOK_SECONDS = 0.1


def cancel_jobs(spark: SparkSession) -> None:
    spark.sparkContext.cancelAllJobs() if has_jvm(spark) else spark.interruptAll()


@contextmanager
def interruptible(spark: SparkSession, signal_file: Path) -> Iterator[None]:
    is_over = threading.Event()

    def watch() -> None:
        # Again and again, since the work may not have started its job yet.
        while not is_over.wait(_LOOK_SECONDS):
            if signal_file.exists():
                with suppress(Exception):  # If this fails, the agent ends the Spark.
                    cancel_jobs(spark)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()
