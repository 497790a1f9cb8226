"""What the metastore holds is changed through the metastore, so that the graph never disagrees with Spark."""

from sqlalchemy import select

from hub.catalog.lifecycle import Action
from hub.entities import store
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import Entity
from hub.entities.tables import IS_LIVE, entities
from hub.errors import Conflict, Invalid
from hub.metastore.schema import hive_databases


async def guard(tx: Transaction, entity: Entity, action: Action) -> None:
    if entity.kind is Kind.PHYSICAL_DATASET:
        raise Invalid("A physical dataset follows its table. Rename, drop or create the table in Spark.")
    if action == "undelete":
        return
    if entity.kind is Kind.DATASET and await store.children(tx, entity.id):
        remedy = (
            "Rename the table in Spark, and the dataset follows"
            if action == "rename"
            else "Drop it there first"
        )
        raise Conflict(f"The {entity} is a table on a fabric. {remedy}.")
    if entity.kind is Kind.SCHEMA and await tx.row(
        select(hive_databases).where(hive_databases.c.schema_id == entity.id)
    ):
        raise Conflict(f"The {entity} is a database on a fabric. Drop it there first.")
    if entity.kind is Kind.FABRIC and action == "delete":
        databases = await tx.rows(
            select(hive_databases.c.name).where(hive_databases.c.fabric_id == entity.id)
        )
        table = await tx.row(select(entities.c.id).where(entities.c.fabric_id == entity.id, IS_LIVE).limit(1))
        if len(databases) > 1 or table:
            raise Conflict(f"The {entity} holds tables, or databases other than default. Drop them first.")
