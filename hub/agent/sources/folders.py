"""Tests, lists and describes local folders, S3 and HDFS. None of it needs Spark."""

from typing import Any

from pyspark.sql import SparkSession

from hub.agent.files import in_place
from hub.agent.files.folders import Folder
from hub.workflows.data_sources import RemoteTable, Source, TableDescription, TableRequest


def test(spark: SparkSession, source: Source) -> dict[str, Any]:
    return {"path": source.path, "entries": len(Folder(source).entries())}


def list_tables(spark: SparkSession, source: Source, remote_schema: str | None) -> list[RemoteTable]:
    return Folder(source).tables()


def describe(spark: SparkSession, source: Source, request: TableRequest) -> TableDescription:
    description = in_place.describe(source, request)
    request.format = next(kind for kind, name in in_place.PROVIDERS.items() if name == description.provider)
    return description
