"""Recomputes the index of entities from their current state."""

from uuid import UUID

from hub.entities.kinds import Kind
from hub.entities.session import Session
from hub.search import entries

# When an entity last changed is no part of its state: where the index does not say, the facts do.
# For a plain max(), Postgres would walk back through all facts by their time, for each entity.
_NEXT = f"""
    SELECT id, coalesce(
        (SELECT changed_at FROM search_entries WHERE id = entities.id),
        (SELECT max(at) FILTER (WHERE action = ANY($3)) FROM facts WHERE entity_id = ANY(entities.id || ARRAY(
            SELECT id FROM entities form WHERE parent_id = entities.id AND kind = '{Kind.PHYSICAL_DATASET}'
        ))),
        created_at
    )
    FROM entities WHERE id > $1 AND kind <> '{Kind.PHYSICAL_DATASET}' ORDER BY id LIMIT $2
"""
_REMOVE_STRAYS = "DELETE FROM search_entries s WHERE NOT EXISTS (SELECT FROM entities WHERE id = s.id)"


async def rebuild(session: Session) -> None:
    """Each batch is a short transaction that replaces rows in place, so writes and searches go on."""
    last = UUID(int=0)
    while True:
        async with session.write() as tx:
            changed_at = dict(await tx.fetch(_NEXT, last, entries.BATCH, entries.ACTIONS))
            if not changed_at:
                await tx.fetch(_REMOVE_STRAYS)
                return
            await entries.refresh(tx, list(changed_at), changed_at)
        last = max(changed_at)
