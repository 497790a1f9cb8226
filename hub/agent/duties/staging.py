"""Sends a table's rows to a platform's agent, or fetches an output from it and writes that."""

from pathlib import Path

from pyspark.sql import SparkSession

from hub.agent.pushdown import staging
from hub.agent.pushdown.meeting import dial
from hub.agent.pushdown.transfer import Receiver, Sender
from hub.runtime.task import Task
from hub.workflows.pushdown.instructions import Staging


def run(spark: SparkSession, task: Task) -> None:
    order, folder = Staging(**task.details), Path.cwd() / "staged" / "rows"
    if order.output:
        dial(order.invitation, Receiver(folder))
        staging.publish(spark, [(order.output, order.columns, folder)], task.written)
    else:
        staging.stage(spark, order.table, order.columns, folder)
        dial(order.invitation, Sender(folder))
