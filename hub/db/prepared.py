"""Statements for hot paths: written with SQLAlchemy, compiled once, and run on asyncpg itself."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ClauseElement
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg
from sqlalchemy.sql.compiler import SQLCompiler


class Prepared:
    def __init__(self, statement: ClauseElement) -> None:
        compiled = statement.compile(dialect=PGDialect_asyncpg())  # type: ignore[no-untyped-call]
        assert isinstance(compiled, SQLCompiler)
        self._sql = compiled.string
        self._parameters = [(name, compiled.binds[name].value) for name in compiled.positiontup or ()]

    def bind(self, values: Mapping[str, Any]) -> tuple[Any, ...]:
        """The arguments for `fetch`."""
        return self._sql, *[values.get(name, constant) for name, constant in self._parameters]
