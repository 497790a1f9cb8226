"""Runs one SQL statement, if its caller may."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from hub.runtime.job import Failed


class Refused(Failed):
    code = "FORBIDDEN"


def guarded_sql(
    spark: SparkSession, text: str, parameters: Mapping[str, Any], may_run_code: bool
) -> DataFrame:
    if not may_run_code:
        raise Refused("Queries need `use` on the fabric. Ask an admin to grant it.")
    spark.conf.set("spark.sql.variable.substitute", "false")
    return spark.sql(text, args=dict(parameters))
