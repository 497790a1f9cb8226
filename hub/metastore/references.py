"""What points into a folder, on any fabric."""

from uuid import UUID

from sqlalchemy import ColumnElement

from hub.entities.session import Transaction
from hub.files import locations

# $1 is the folder, $2 the folders above it, $3 a table to leave out, and $4 the one that asks.
# '0' is the character after '/'.
_IN_USE = """
    WITH tables AS NOT MATERIALIZED (
        SELECT t.* FROM hive_tables t
        WHERE t.id IS DISTINCT FROM $3 AND (SELECT deleted_at IS NULL FROM entities WHERE id = t.id)
    )
    SELECT EXISTS (SELECT FROM tables WHERE {at_or_under})
        OR EXISTS (SELECT FROM hive_databases WHERE {at_or_under})
        OR EXISTS (
            SELECT FROM trash
            WHERE ({at_or_under} OR folder = ANY($2)) AND table_id IS DISTINCT FROM coalesce($3, $4)
        )
        OR EXISTS (
            SELECT FROM hive_partitions p
            WHERE ({at_or_under} OR folder = ANY($2)) AND (SELECT true FROM tables WHERE id = p.table_id)
        )
        OR EXISTS (
            SELECT FROM tables t, substr($1, length(t.folder) + 2) AS rest
            WHERE t.folder = ANY($2) AND (NOT t.is_partitioned OR t.id IS DISTINCT FROM $4 OR EXISTS (
                SELECT FROM hive_partitions p
                WHERE p.table_id = t.id AND p.folder IS NULL AND (
                    p.name = rest OR (p.name >= rest || '/' AND p.name < rest || '0')
                    OR p.name = ANY(ARRAY(SELECT substr(above, length(t.folder) + 2) FROM unnest($2) above))
                )
            ))
        )
""".format(at_or_under="(folder = $1 OR (folder >= $1 || '/' AND folder < $1 || '0'))")


async def is_in_use(
    tx: Transaction, folder: str, apart_from: UUID | None = None, *, asked_by: UUID | None = None
) -> bool:
    """Whether a table, partition or database, or another table's trash, would lose files if the folder went.

    Only the table that is `asked_by` may lose a folder inside its own, when none of its partitions is there.
    """
    return bool((await tx.fetch(_IN_USE, folder, locations.ancestors(folder), apart_from, asked_by))[0][0])


def at_or_under(column: ColumnElement[str], path: str) -> ColumnElement[bool]:
    return (column == path) | ((column >= f"{path}/") & (column < f"{path}0"))
