"""Takes a batch's ids, which tells the new facts from the repeats.

The unique key is the only lock, so an append waits only for one that holds some of the same facts. All take
their ids in ascending order, so they cannot deadlock.
"""

from asyncio import to_thread
from pathlib import Path

import asyncpg

from hub.entities.session import Transaction
from hub.streams.intake.protocol import COPY_END, COPY_ROW_BYTES, COPY_START, copy_file, new_ids_file
from hub.streams.master_tables import fact_ids

_LEAST_TO_COPY = 1000
_TAKE_THE_NEW = f"""
    WITH taken AS (
        INSERT INTO {fact_ids.name}
        SELECT encode(substring($1::bytea FROM row_end - 15 FOR 16), 'hex')::uuid
        FROM generate_series({COPY_ROW_BYTES}, length($1::bytea), {COPY_ROW_BYTES}) AS row_end
        ON CONFLICT DO NOTHING RETURNING id
    )
    SELECT count(*), coalesce(string_agg(uuid_send(id), ''), '') FROM taken
"""


async def claim(tx: Transaction, scratch: Path, pieces: int) -> int:
    """Gives the number that were new."""
    new, has_repeats = 0, False
    for piece in range(pieces):
        data = await to_thread(copy_file(scratch, piece).read_bytes)
        rows = data[len(COPY_START) : -len(COPY_END)]
        count = len(rows) // COPY_ROW_BYTES
        if count >= _LEAST_TO_COPY and not has_repeats:
            if await _copy(tx, data):
                new += count
                continue
            has_repeats = True
        ((taken, ids),) = await tx.fetch(_TAKE_THE_NEW, rows)
        await to_thread(new_ids_file(scratch, piece).write_bytes, ids)
        new += taken
    return new


async def _copy(tx: Transaction, data: bytes) -> bool:
    """Far quicker than INSERT, but it takes all or none."""
    try:
        async with tx.connection.begin_nested():
            await tx.copy_binary(fact_ids, data)
    except asyncpg.UniqueViolationError:
        return False
    return True
