"""The current state is whole: the tree of entities, and the metastore's rows with their entities."""

from uuid import UUID

from asyncpg import Record
from hive_metastore.ttypes import Table

from hub.db.text import load_json
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID
from hub.entities.tables import FORM_DEPTH
from hub.metastore import codec
from hub.metastore.description import describe
from hub.operations.checking.findings import RESTORE, Findings, Problem, label

RULES = {
    # The helper table of a stream's view has that view, which is its sibling, last but one in its path.
    Problem("state.paths", "Entities inherit grants from others than their parents.", RESTORE): f"""
        SELECT {label("e.id")} FROM entities e
        LEFT JOIN entities above ON above.id = e.path[cardinality(e.path) - 1]
        WHERE e.id <> '{HUB_ID}' AND (
            e.path = above.path || e.id
            AND e.parent_id = CASE above.kind WHEN 'physical_dataset' THEN above.parent_id ELSE above.id END
        ) IS NOT TRUE
    """,
    Problem(
        "state.parents", "Live entities are in deleted ones.", "Undelete the parent, and delete it again."
    ): f"""
        SELECT {label("e.id")} FROM entities e JOIN entities parent ON parent.id = e.parent_id
        WHERE e.deleted_at IS NULL AND parent.deleted_at IS NOT NULL
    """,
    Problem("state.rows", "Tables, fabrics, projects or schedules lack their own rows.", RESTORE): f"""
        SELECT {label("e.id")} FROM entities e WHERE deleted_at IS NULL AND CASE kind
            WHEN 'physical_dataset' THEN NOT EXISTS (SELECT FROM hive_tables t WHERE t.id = e.id)
            WHEN 'fabric' THEN NOT EXISTS (SELECT FROM metastores m WHERE m.fabric_id = e.id)
            WHEN 'project' THEN NOT EXISTS (SELECT FROM repositories r WHERE r.project_id = e.id)
            WHEN 'schedule' THEN NOT EXISTS (SELECT FROM schedules s WHERE s.id = e.id)
        END
    """,
    Problem("state.databases", "Hive databases disagree with their schemas, tables or facts.", RESTORE): f"""
        SELECT concat(d.name, ' on ', {label("d.fabric_id")})
        FROM hive_databases d JOIN entities e ON e.id = d.schema_id
        WHERE e.kind <> 'schema' OR e.key <> d.name OR e.deleted_at IS NOT NULL
        UNION ALL
        SELECT concat('none for ', {label("e.id")}) FROM entities e
        WHERE kind = 'physical_dataset' AND deleted_at IS NULL AND NOT EXISTS (
            SELECT FROM hive_databases d
            WHERE d.fabric_id = e.fabric_id AND d.name = split_part(e.key, '.', 1)
        )
        UNION ALL
        SELECT concat({label("schema_id")}, ' on ', {label("fabric_id")}) FROM hive_databases d FULL JOIN (
            SELECT DISTINCT ON (1, 2) entity_id AS schema_id, fabric_id, action FROM facts
            WHERE action IN ('database_created', 'database_dropped') ORDER BY 1, 2, position DESC
        ) told USING (schema_id, fabric_id)
        WHERE (d.name IS NULL) = (action IS NOT DISTINCT FROM 'database_created')
    """,
    Problem("state.partitions", "Partitions lack their table or their storage descriptor.", RESTORE): f"""
        SELECT concat(name, ' of ', {label("table_id")}) FROM hive_partitions p
        WHERE NOT EXISTS (SELECT FROM hive_tables t WHERE t.id = p.table_id)
            OR NOT EXISTS (SELECT FROM hive_descriptors d WHERE d.digest = p.descriptor)
    """,
}

_UNLIKE = Problem(
    "state.tables",
    "Hive tables differ from their entities or from their aspect hiveMetastore.",
    "If the metastore's answer is right, alter any property of the table. If not, restore a backup.",
)
_BATCH = 100
_NEXT_TABLES = f"""
    SELECT t.id, t.encoded, t.table_type, t.is_partitioned, e.key, {label("t.id")} AS label,
        cardinality(e.path) = {FORM_DEPTH} AS is_described,
        (SELECT document::text FROM aspects WHERE entity_id = t.id AND name = 'hiveMetastore') AS document
    FROM hive_tables t JOIN entities e USING (id) WHERE t.id > $1 AND e.deleted_at IS NULL
    ORDER BY t.id LIMIT {_BATCH}
"""


async def check_tables(tx: Transaction, findings: Findings) -> None:
    last = UUID(int=0)
    while rows := await tx.fetch(_NEXT_TABLES, last):
        findings.add(_UNLIKE, (row["label"] for row in rows if not _agrees(row)))
        last = rows[-1]["id"]


def _agrees(row: Record) -> bool:
    try:
        table = codec.decode(Table, row["encoded"])
        described = describe(table).document() if row["is_described"] else None
    except Exception:  # Damaged bytes can fail in any way.
        return False
    own = (f"{table.dbName}.{table.tableName}", table.tableType, bool(table.partitionKeys), described)
    return own == (row["key"], row["table_type"], row["is_partitioned"], load_json(row["document"] or "null"))
