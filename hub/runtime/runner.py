"""Runs a job on a Spark session."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from hub.runtime.job import Job, Outcome, Plan
from hub.runtime.publish import Publisher, Refused

_LONGEST_ERROR = 1500


class _Failed(Exception):
    pass


def run_job(spark: SparkSession, job: Job) -> Outcome:
    try:
        rows_written = {name: rows for plan in job.plans for name, rows in _run_workflow(spark, plan).items()}
        with _failing_as("The query"):
            rows = _rows_of(spark.sql(job.query)) if job.query else []
    except _Failed as failure:
        return Outcome(error=str(failure))
    return Outcome(rows_written, rows)


def _run_workflow(spark: SparkSession, plan: Plan) -> dict[str, int]:
    """No table changes until every output is written."""
    for name, sql in plan.steps.items():
        with _failing_as(f"The step {name}"):
            spark.sql(sql, args=plan.parameters).createOrReplaceTempView(f"`{name}`")
    rows_written = {}
    with _failing_as("Publishing"), closing(Publisher(spark)) as publisher:
        for dataset, step in plan.outputs.items():
            with _failing_as(f"Writing {dataset}"):
                rows_written[dataset] = publisher.stage(dataset, spark.table(f"`{step}`"))
        publisher.switch()
    return rows_written


def _rows_of(result: DataFrame) -> list[dict[str, Any]]:
    """Decimals stay text, which a float would round."""
    documents = result.selectExpr("to_json(struct(*), map('ignoreNullFields', 'false'))").collect()
    return [json.loads(document, parse_float=str) for (document,) in documents]


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError, Refused) as error:
        # The cause comes first, before the JVM's stack and Spark's plan.
        cause = re.split(r"\n\tat |\nJVM stacktrace|;\n", str(error))[0].strip()
        cause = re.sub(r"^An error occurred while calling \S+\n: ", "", cause)
        raise _Failed(f"{what} failed: {cause[:_LONGEST_ERROR]}") from error
