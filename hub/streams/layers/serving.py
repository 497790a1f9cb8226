"""A view in the metastore, and the helper tables whose partitions are its live segments.

Spark lists a table's partitions in one call for each query, so every query sees one whole set of segments.
"""

import json
from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from hive_metastore.ttypes import FieldSchema, StorageDescriptor, Table
from sqlalchemy import delete, insert, update

from hub.access.trust import Trust
from hub.db.metadata import AnyRow
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import entities
from hub.files import locations
from hub.metastore import lookup, partition_rows, partitions, table_rows
from hub.metastore.context import now
from hub.metastore.description import VIEW
from hub.metastore.file_work import FileWork
from hub.metastore.lookup import StoredTable
from hub.metastore.restricted import database_place
from hub.metastore.schema import hive_partitions, hive_tables
from hub.metastore.table_form import normalize_table
from hub.sources import hive_form
from hub.workflows.data_sources import PartitionDescription, TableDescription
from hub.workflows.streams.view_plan import SQL_SETTINGS, WINDOW, ViewColumn, ViewPlan

_KEY = ViewColumn(name="segment", type="string")
_SEAL = "is a stream's view. Change or remove it with `weft stream`"
_HELPERS_SEAL = "holds the segments of a stream's view. Change or remove that view with `weft stream`"
# Any Spark fails on this mode as it begins an INSERT, before it touches a file, and shows the text.
_NO_INSERT = {"partitionOverwriteMode": "Only its layers write a stream's view"}
_IN_JSON = {"tinyint": "byte", "smallint": "short", "int": "integer", "bigint": "long"}


async def add_helper(tx: Transaction, files: FileWork, view: Entity, plan: ViewPlan) -> StoredTable:
    """It is part of the view's dataset, with no aspect: so it has no search entry and no lineage."""
    name = f"{view.name}__{uuid4().hex[:8]}"
    database, _, table_name = name.partition(".")
    location = locations.without_links(f"{database_place(files.warehouse, database)}/{table_name}")
    files.require_managed(location)
    # With the view in its path, grants on the view's physical dataset reach it too.
    own = {"id": (helper_id := uuid4()), "path": [*view.path, helper_id], "fabric_id": view.fabric_id}
    await tx.run(
        insert(entities).values(kind=Kind.PHYSICAL_DATASET, name=name, parent_id=view.parent_id, **own)
    )
    tx.record("created", helper_id, {"name": name, "parent": str(view.parent_id)}, fabric_id=view.fabric_id)
    entity = await store.get(tx, helper_id)
    description = TableDescription(
        spark_schema=_schema([*plan.stored, _KEY]),
        provider="parquet",
        options=_NO_INSERT,
        location=location,
        partition_keys=[_KEY.name],
    )
    table = _stamped(hive_form.table_of(name, description, tx.caller.name), None)
    stored = await table_rows.add(tx, entity, table, is_described=False)
    await tx.run(update(hive_tables).filter_by(id=entity.id).values(trust=Trust.ADMIN, seal=_HELPERS_SEAL))
    return stored


async def switch_segments(tx: Transaction, generation: AnyRow, new: AnyRow, old: Sequence[UUID]) -> None:
    """It leaves no fact and no event: there would be one a second."""
    table = await lookup.held_table(tx, generation.table_id)
    await partition_rows.remove(tx, table.layout, [f"{_KEY.name}={one.hex}" for one in old])
    described = [PartitionDescription(values=[new.id.hex], location=new.location)]
    added = hive_form.partitions_of(table.hive, TableDescription(spark_schema={}, partitions=described))
    await partition_rows.insert(tx, table.layout, partitions.by_name(table, added))


async def add_view(tx: Transaction, view: Entity, generation: AnyRow) -> None:
    await table_rows.add(tx, view, _stamped(_view_of(view.name, generation, tx.caller.name), None))
    await tx.run(update(hive_tables).filter_by(id=view.id).values(trust=Trust.ADMIN, seal=_SEAL))


async def point_view(tx: Transaction, generation: AnyRow) -> None:
    old = await lookup.held_table(tx, generation.view_id)
    new = _view_of(old.entity.name, generation, old.hive.owner)
    await table_rows.replace(tx, old, old.entity, _stamped(new, old.hive))


async def drop(tx: Transaction, table_id: UUID) -> None:
    """With nothing left to undrop. It may be repeated."""
    if not (await store.get(tx, table_id)).deleted_at:
        await table_rows.remove(tx, await lookup.held_table(tx, table_id))
        await tx.run(delete(hive_partitions).filter_by(table_id=table_id))
        await tx.run(delete(hive_tables).filter_by(id=table_id))


def _view_of(name: str, generation: AnyRow, owner: str) -> Any:
    """Spark runs the expanded text. People, and lineage, are shown the definition."""
    plan, (database, _, table) = ViewPlan(**generation.plan), name.partition(".")
    parameters = {
        "spark.sql.sources.schema": json.dumps(_schema(plan.columns)),
        "view.catalogAndNamespace.numParts": "2",
        "view.catalogAndNamespace.part.0": "spark_catalog",
        "view.catalogAndNamespace.part.1": database,
        "view.query.out.numCols": str(len(plan.columns)),
        **{f"view.query.out.col.{number}": column.name for number, column in enumerate(plan.columns)},
        **{f"view.sqlConfig.{setting}": value for setting, value in SQL_SETTINGS.items()},
    }
    # Hive cannot express every name and type, and Spark reads its own schema above.
    columns = [FieldSchema(c.name, c.type.replace("timestamp_ntz", "timestamp")) for c in plan.columns]
    return Table(
        table,
        database,
        owner,
        sd=StorageDescriptor(cols=columns, numBuckets=-1),
        parameters=parameters,
        viewOriginalText=generation.sql,
        viewExpandedText=plan.serving_sql(f"`{database}`.`{generation.table_name}`"),
        tableType=VIEW,
    )


def _stamped(table: Any, old: Any) -> Any:
    normalize_table(table)
    table.createTime = old.createTime if old else now()
    return table


def _schema(columns: Sequence[ViewColumn]) -> dict[str, Any]:
    fields = [
        {"name": one.name, "type": _type_in_json(one.type), "nullable": True, "metadata": {}}
        for one in columns
    ]
    return {"type": "struct", "fields": fields}


def _type_in_json(type_: str) -> Any:
    if type_ == WINDOW:
        return _schema([ViewColumn(name=edge, type="timestamp") for edge in ("start", "end")])
    return _IN_JSON.get(type_, type_)
