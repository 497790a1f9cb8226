"""Search and lineage are what a rebuild would give.

The rebuild itself is run, inside the snapshot. Temporary tables of the same names take its writes.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from sqlalchemy import Table
from sqlalchemy.ext.asyncio import AsyncConnection

from hub.db.database import Database
from hub.entities.session import THE_HUB, Session, Transaction
from hub.entities.store import Entity
from hub.lineage import rebuild as lineage_rebuild
from hub.lineage.tables import edges, lineage_turn, makers, pins
from hub.operations.checking.findings import Findings, Problem, label
from hub.projects import lineage, searching
from hub.projects.service import Projects
from hub.search import rebuild as search_rebuild
from hub.search.tables import entries, files, outputs, vocabulary

_REBUILD = "Run `weft rebuild`."
_SEARCH = Problem("derived.search", "The search index is out of step.", _REBUILD)
_LINEAGE = Problem("derived.lineage", "Lineage is out of step.", _REBUILD)

# A rebuild of lineage starts from what is stored, and leaves that of deleted projects alone.
_COPIED = (makers, edges, pins)
# A dataset's tables come in any order.
_BY_FABRIC = "ARRAY(SELECT (f, w)::text FROM unnest(fabric_ids, fabric_words) one(f, w) ORDER BY 1)"


class _OneConnection:
    """Stands in for the database, so that each of a rebuild's transactions is a part of the snapshot's."""

    def __init__(self, connection: AsyncConnection) -> None:
        self._connection = connection

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        yield self._connection


class Rebuilt:
    def __init__(self, tx: Transaction, schema: str) -> None:
        self._tx, self._schema = tx, schema
        self._session = Session(cast(Database, _OneConnection(tx.connection)), THE_HUB)

    @classmethod
    async def begin(cls, tx: Transaction) -> "Rebuilt":
        """From here on the transaction can write nothing else."""
        ((schema,),) = await tx.fetch("SELECT quote_ident(current_schema())")
        for table in (*_COPIED, lineage_turn, entries, files, outputs, vocabulary):
            await tx.fetch(f"CREATE TEMP TABLE {table} (LIKE {schema}.{table} INCLUDING ALL) ON COMMIT DROP")
        await tx.fetch("SET TRANSACTION READ ONLY")
        for table in _COPIED:
            await tx.fetch(f"INSERT INTO pg_temp.{table} SELECT * FROM {schema}.{table}")
        return cls(tx, schema)

    async def add_project(self, projects: Projects, project: Entity, commit: str | None) -> None:
        async with self._session.write() as tx:
            await lineage.rebuild(projects, tx, project, commit)
            await searching.rebuild(tx, project, projects.folder(project.id))

    async def compare(self, findings: Findings, left_out: list[str]) -> None:
        """`left_out` are the ids of the projects that were not added."""
        await lineage_rebuild.rebuild(self._session)
        await search_rebuild.rebuild(self._session)
        is_added = f"project_id <> ALL('{{{','.join(left_out)}}}')"
        of_maker = f"""coalesce(
            (SELECT concat(m.kind, ' ', m.name, ' of ', {label("m.entity_id")})
             FROM {makers} m WHERE m.id = key),
            key::text
        )"""
        of_entry = [*_columns(entries, "revision", "changed_at", "fabric_ids", "fabric_words"), _BY_FABRIC]
        unknown_words = f"SELECT word FROM pg_temp.{vocabulary} EXCEPT TABLE {self._schema}.{vocabulary}"
        for problem, example, keys in (
            (_SEARCH, label("odd.key"), self._differing(entries, "id", of_entry)),
            *(
                (
                    _SEARCH,
                    f"'files of ' || {label('odd.key')}",
                    self._differing(table, "project_id", _columns(table), is_added),
                )
                for table in (files, outputs)
            ),
            (_SEARCH, "'the word ' || key", unknown_words),
            (_LINEAGE, of_maker, self._differing(makers, "id", _columns(makers, "digest"))),
            (_LINEAGE, f"'edges of ' || {of_maker}", self._differing(edges, "maker_id", _columns(edges))),
            (
                _LINEAGE,
                f"'pins of ' || {label('odd.key')}",
                self._differing(pins, "project_id", _columns(pins)),
            ),
        ):
            await findings.add_rows(self._tx, problem, f"SELECT {example} FROM ({keys}) odd(key)")

    def _differing(self, table: Table, key: str, columns: list[str], where: str = "true") -> str:
        row = f"sha256(convert_to(ROW({', '.join(columns)})::text, 'UTF8'))"
        sides = " UNION ALL ".join(
            f"SELECT {key}, {row}, {sign} FROM {schema}.{table} WHERE {where}"
            for schema, sign in (("pg_temp", 1), (self._schema, -1))
        )
        return f"""SELECT DISTINCT key FROM ({sides}) rows(key, digest, sign)
            GROUP BY key, digest HAVING sum(sign) <> 0"""


def _columns(table: Table, *apart_from: str) -> list[str]:
    return [f'"{column.name}"' for column in table.columns if column.name not in apart_from]
