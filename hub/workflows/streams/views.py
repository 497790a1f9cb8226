"""Compiles a view's SQL."""

from collections.abc import Mapping

from hub.workflows.streams.view_plan import ViewPlan


def compile_view(sql: str, stream: str, columns: Mapping[str, str], time_field: str) -> ViewPlan:
    """`stream` is DB.NAME, and `columns` has Spark's type for each field. Raises Invalid, saying why."""
    raise NotImplementedError
