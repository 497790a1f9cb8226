"""What points into a folder, on any fabric."""

from uuid import UUID

from sqlalchemy import ColumnElement, exists, or_, select

from hub.entities.session import Transaction
from hub.entities.tables import IS_LIVE, entities
from hub.files import locations
from hub.metastore.schema import hive_databases, hive_partitions, hive_tables


async def is_in_use(tx: Transaction, folder: str, apart_from: UUID | None = None) -> bool:
    """Whether a table, partition or database would lose files if the folder went.

    A partitioned table's files are its partitions', so its own folder may lose a dropped partition's.
    """
    above = locations.ancestors(folder)
    others = [IS_LIVE, entities.c.id != apart_from] if apart_from else [IS_LIVE]
    table = exists().where(
        entities.c.id == hive_tables.c.id,
        at_or_under(hive_tables.c.folder, folder)
        | (hive_tables.c.folder.in_(above) & ~hive_tables.c.is_partitioned),
        *others,
    )
    placed_partition = exists().where(
        entities.c.id == hive_partitions.c.table_id,
        at_or_under(hive_partitions.c.folder, folder) | hive_partitions.c.folder.in_(above),
        *others,
    )
    database = exists().where(at_or_under(hive_databases.c.folder, folder))
    if await tx.value(select(or_(table, placed_partition, database))):
        return True

    enclosing = select(hive_tables.c.id, hive_tables.c.folder).where(
        entities.c.id == hive_tables.c.id, hive_tables.c.folder.in_(above), *others
    )
    for table_id, table_folder in await tx.rows(enclosing):
        name = folder.removeprefix(table_folder + "/")
        usual_partition = exists().where(
            hive_partitions.c.table_id == table_id,
            hive_partitions.c.folder.is_(None),
            at_or_under(hive_partitions.c.name, name) | hive_partitions.c.name.in_(locations.ancestors(name)),
        )
        if await tx.value(select(usual_partition)):
            return True
    return False


def at_or_under(column: ColumnElement[str], path: str) -> ColumnElement[bool]:
    # '0' is the character after '/'.
    return (column == path) | ((column >= f"{path}/") & (column < f"{path}0"))
