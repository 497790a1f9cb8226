"""Counts reads of datasets. A read only adds to a tally in memory, and a chore adds that to the database."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta
from uuid import UUID

from sqlalchemy import case, func, or_, select

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.batches import delete_in_batches
from hub.db.database import Database
from hub.db.metadata import among
from hub.entities.session import THE_HUB, Session, Transaction
from hub.entities.tables import FORM_DEPTH, entities
from hub.errors import Invalid
from hub.search.tables import reads

LONGEST_PERIOD = 366

_HALF_LIFE_DAYS = 30
_WEIGHS_ONE = date(2040, 1, 1)

# Rows are locked in the order of their keys, so hubs that flush at once cannot deadlock.
_ADD_READS = f"""
    INSERT INTO dataset_reads AS stored (dataset_id, day, fabric_id, user_id, count)
    SELECT form.parent_id, day, form.fabric_id, user_id, sum(count)
    FROM unnest($1::uuid[], $2::uuid[], $3::date[], $4::bigint[]) tally(table_id, user_id, day, count)
    JOIN entities form ON form.id = table_id AND cardinality(form.path) = {FORM_DEPTH}
    GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (dataset_id, day, fabric_id, user_id) DO UPDATE SET count = stored.count + excluded.count
"""
_ADD_WEIGHTS = f"""
    INSERT INTO dataset_popularity AS stored (dataset_id, weight)
    SELECT form.parent_id, sum(weight)
    FROM unnest($1::uuid[], $2::float8[]) tally(table_id, weight)
    JOIN entities form ON form.id = table_id AND cardinality(form.path) = {FORM_DEPTH}
    GROUP BY 1 ORDER BY 1
    ON CONFLICT (dataset_id) DO UPDATE SET weight = stored.weight + excluded.weight
"""

# By table, user and day.
_tally = Counter[tuple[UUID, UUID, int]]()


@dataclass
class Usage:
    by_day: Counter[date] = field(default_factory=Counter)
    by_caller: Counter[UUID] = field(default_factory=Counter)


def count_read(table_id: UUID, user_id: UUID | None) -> None:
    if user_id:
        _tally[table_id, user_id, _day_number()] += 1


def today() -> date:
    return _date_of(_day_number())


def weight_of(day: date) -> float:
    """Newer reads weigh more, which is the same as old ones fading, but needs no row to be updated."""
    return float(2 ** ((day - _WEIGHS_ONE).days / _HALF_LIFE_DAYS))


async def flush(database: Database) -> None:
    taken = _tally.copy()
    if not taken:
        return
    _tally.clear()
    tables, users, day_numbers = zip(*taken, strict=True)
    days, counts = [_date_of(number) for number in day_numbers], list(taken.values())
    weights = [count * weight_of(day) for count, day in zip(counts, days, strict=True)]
    try:
        async with Session(database, THE_HUB).write() as tx:
            await tx.fetch(_ADD_READS, tables, users, days, counts)
            await tx.fetch(_ADD_WEIGHTS, tables, weights)
    except BaseException:
        _tally.update(taken)
        raise


async def forget_old(database: Database) -> None:
    await delete_in_batches(database, reads, reads.c.day < today() - timedelta(LONGEST_PERIOD))


async def of_datasets(tx: Transaction, ids: Collection[UUID], days: int) -> dict[UUID, Usage]:
    """Reads on the fabrics where the caller may read. Who made them is for the dataset's admins to know."""
    if not 1 <= days <= LONGEST_PERIOD:
        raise Invalid(f"`days` is {days}. Give a number from 1 to {LONGEST_PERIOD}.")
    user, fabric = tx.caller.user_id, reads.c.fabric_id
    is_named = or_(reads.c.user_id == user, gate.permits(user, Privilege.ADMIN, fabric=fabric))
    shown = (
        select(reads.c.dataset_id, reads.c.day, reads.c.count, case((is_named, reads.c.user_id)).label("by"))
        .join(entities, entities.c.id == reads.c.dataset_id)
        .where(among(reads.c.dataset_id, ids), reads.c.day > today() - timedelta(days))
        .where(gate.permits(user, Privilege.READ, fabric=fabric))
        .subquery()
    )
    keys = shown.c.dataset_id, shown.c.day, shown.c.by
    found = defaultdict[UUID, Usage](Usage)
    for dataset_id, day, caller, count in await tx.rows(
        select(*keys, func.sum(shown.c.count)).group_by(*keys)
    ):
        found[dataset_id].by_day[day] += int(count)
        if caller:
            found[dataset_id].by_caller[caller] += int(count)
    return found


def _day_number() -> int:
    return int(time.time()) // 86400


def _date_of(day_number: int) -> date:
    return date(1970, 1, 1) + timedelta(day_number)
