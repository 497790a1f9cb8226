"""Deleting many rows without holding up anyone."""

from sqlalchemy import ColumnElement, Table, delete, select, tuple_

from hub.db.database import Database


async def delete_in_batches(
    database: Database, table: Table, *conditions: ColumnElement[bool], size: int = 1000
) -> None:
    """Each batch is a transaction. Locked rows are passed over, so hubs never wait for each other."""
    batch = select(*table.primary_key).where(*conditions).limit(size).with_for_update(skip_locked=True)
    statement = delete(table).where(tuple_(*table.primary_key).in_(batch.correlate(None)))
    while True:
        async with database.transaction() as connection:
            deleted = (await connection.execute(statement)).rowcount
        if deleted < size:
            return
