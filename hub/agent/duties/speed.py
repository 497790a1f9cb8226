"""The speed layer: a Structured Streaming query that takes a stream's new batches into its views.

Its source is a folder with a small file for each batch number that there was work at. The hub's segments are
the only checkpoint that counts, so Spark's own is thrown away.
"""

import tempfile
import time
from pathlib import Path

from pyspark.sql import SparkSession

from hub.agent.duties import segments
from hub.runtime.asking import ask
from hub.runtime.failures import failing_as
from hub.runtime.job import Failed
from hub.runtime.task import Task
from hub.workflows.streams.pieces import News

_POLL_SECONDS = 0.5
# Spark remembers every file of a source, so the query is replaced now and then.
_ROUNDS_OF_A_QUERY = 1000
_LONGEST_ERROR = 4000


def run(spark: SparkSession, task: Task) -> None:
    """It ends only by failing."""
    segments.prepare(spark)
    spark.conf.set("spark.sql.streaming.pollingDelay", "200ms")
    task.read.add(task.text)
    print(f"Following {task.text}.", flush=True)
    while True:
        with tempfile.TemporaryDirectory(dir=".", prefix="speed-") as folder:
            _follow(spark, task.text, Path(folder).resolve())


def _follow(spark: SparkSession, stream: str, folder: Path) -> None:
    (source := folder / "heads").mkdir()
    behind, failures = list[str](), list[Failed]()

    def take_in(*_: object) -> None:
        try:
            for view in behind:
                _advance(spark, view)
        except Failed as failure:
            failures.append(failure)  # Spark would bury its message.

    writer = spark.readStream.text(f"file:{source}").writeStream.foreachBatch(take_in)
    query = writer.start(queryName=stream, checkpointLocation=f"file:{folder}/checkpoint")
    try:
        for number in range(_ROUNDS_OF_A_QUERY):
            while not (news := News(**ask("stream/news", name=stream))).behind:
                time.sleep(_POLL_SECONDS)
            behind[:] = news.behind
            (folder / "head").write_text(f"{news.head}\n")
            marker = (folder / "head").rename(source / f"{news.head}-{number}")
            query.processAllAvailable()
            marker.unlink()
            if failures:
                raise failures[0]
    finally:
        query.stop()


def _advance(spark: SparkSession, view: str) -> None:
    """A view that fails is left for a while, and the others go on. With no others, the run fails."""
    try:
        with failing_as(f"The view {view}"):
            if piece := segments.next_piece(view, "speed"):
                segments.carry_out(spark, view, piece)
    except Failed as failure:
        if not ask("view/failed", name=view, error=str(failure)[:_LONGEST_ERROR])["others_go_on"]:
            raise
        print(failure, flush=True)
