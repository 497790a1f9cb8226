"""Asks Spark's own parser about statements, without running them."""

from __future__ import annotations

import re
from typing import Any, cast

from pyspark.errors import ParseException, PySparkException
from pyspark.sql import SparkSession

from hub.runtime.sessions import has_jvm


def first_syntax_fault(spark: SparkSession, statements: list[str]) -> dict[str, Any] | None:
    """The statement's index, a line and column in it, and a message. Spark Connect has no parser to ask."""
    if not has_jvm(spark):
        return None
    spark.conf.set("spark.sql.variable.substitute", "false")
    parser = spark._jsparkSession.sessionState().sqlParser()
    for index, text in enumerate(statements):
        try:
            parser.parsePlan(text)
        except PySparkException as error:
            # Whatever else it refuses may depend on what the statements before it do.
            if isinstance(error, ParseException) and str(error).lstrip().startswith("[PARSE_SYNTAX_ERROR]"):
                origin = cast(Any, error)._origin
                message = re.sub(r"(?s)^\s*\[\w+] Syntax|\s*SQLSTATE: \d+.*", "", str(error))
                line, column = origin.line().get(), origin.startPosition().get() + 1
                return {"statement": index, "line": line, "column": column, "message": f"SQL syntax{message}"}
    return None
