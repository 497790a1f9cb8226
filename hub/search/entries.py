"""Keeps each entity's row in the index, inside the transaction that changes the entity."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from hub.aspects.builtin.column_notes import ColumnNotes
from hub.aspects.builtin.info import Info
from hub.aspects.builtin.ownership import Ownership
from hub.aspects.builtin.tags import Tags
from hub.db.text import dump_json, load_json
from hub.entities.kinds import Kind
from hub.entities.session import Change, Transaction
from hub.entities.tables import FORM_DEPTH
from hub.search import terms, texts, vocabulary, words
from hub.search.tables import entries

ACTIONS = ("created", "renamed", "deleted", "undeleted", "aspect_set", "aspect_removed")
# These are no hits themselves: a match in one leads to its parent.
PASSAGES = (Kind.COMMENT, Kind.SCHEDULE)
BATCH = 200
# A tsvector holds under 1 MiB. An entity's own words get this much, and so do a dataset's tables together.
MOST_BYTES = 450_000

_LONGEST_ON_THE_LOOP = 50_000

# The inner SELECT hides the array's length, or Postgres would plan each call anew.
_OWNERS = f"""
    SELECT DISTINCT CASE kind WHEN '{Kind.PHYSICAL_DATASET}' THEN parent_id ELSE id END AS id
    FROM entities WHERE id = ANY((SELECT $1::uuid[])::uuid[]) AND kind <> '{Kind.HUB}'
"""
_COMMENTS = f"SELECT id FROM entities WHERE parent_id = ANY($1) AND kind = '{Kind.COMMENT}'"
_FIELDS = "id, kind, name, parent_id, fabric_id, path, deleted_at"
_SOURCES = f"""
    SELECT owner.id AS owner_id, source.kind, source.name, source.fabric_id, source.path[2] AS top_id,
        source.deleted_at IS NULL AS is_live,
        (SELECT revision FROM search_entries WHERE id = owner.id) AS revision,
        (SELECT json_object_agg(name, document)::text FROM aspects
         WHERE entity_id = source.id AND document IS NOT NULL AND source.deleted_at IS NULL) AS documents,
        CASE WHEN source.kind = ANY('{{{",".join(PASSAGES)}}}') THEN source.parent_id END AS about_id
    FROM ({_OWNERS}) owner, LATERAL (
        SELECT {_FIELDS} FROM entities WHERE id = owner.id
        UNION ALL
        SELECT {_FIELDS} FROM entities
        WHERE parent_id = owner.id AND kind = '{Kind.PHYSICAL_DATASET}' AND deleted_at IS NULL
            AND cardinality(path) = {FORM_DEPTH}
        OFFSET 0
    ) source
"""
_PLAIN = [name for name in entries.columns.keys() if name not in ("id", "changed_at")]  # noqa: SIM118
_STORE = f"""
    WITH words AS ({vocabulary.ADD_WORDS})
    INSERT INTO search_entries AS stored (id, changed_at, {", ".join(_PLAIN)})
    SELECT id, coalesce(changed_at, now()), {", ".join(_PLAIN)}
    FROM json_populate_recordset(NULL::search_entries, $1::text::json)
    ON CONFLICT (id) DO UPDATE
    SET changed_at = greatest(stored.changed_at, excluded.changed_at),
        {", ".join(f"{name} = excluded.{name}" for name in _PLAIN)}
    WHERE stored.revision = excluded.revision - 1
    RETURNING id
"""


async def follow(tx: Transaction, changes: Sequence[Change]) -> None:
    """The deriver."""
    changed = {change.entity_id for change in changes if change.action in ACTIONS}
    # A table that joins another dataset takes its columns away from the old one.
    changed.update(UUID(c.data["oldParent"]) for c in changes if c.action == "renamed" and c.fabric_id)
    # The comments on a dataset go with it to another schema, whose grants then decide who finds them.
    renamed = (c for c in changes if c.action == "renamed" and not c.fabric_id)
    if moved := [c.entity_id for c in renamed if c.data["parent"] != c.data["oldParent"]]:
        changed.update(row[0] for row in await tx.fetch(_COMMENTS, moved))
    ids = list(changed)
    if len(ids) > BATCH:
        ids = sorted(row[0] for row in await tx.fetch(_OWNERS, ids))
    for start in range(0, len(ids), BATCH):
        await refresh(tx, ids[start : start + BATCH], {})


async def refresh(tx: Transaction, ids: Collection[UUID], changed_at: Mapping[UUID, datetime]) -> None:
    """Computes the entities' rows afresh. Rows are locked in the order of their ids.

    Where another writer's revision came first, the row is left as it is, but locked. So the next pass reads
    that writer's changes too, and cannot lose again.
    """
    while ids:
        sources = await tx.fetch(_SOURCES, ids)
        if sum(len(source["documents"] or "") for source in sources) > _LONGEST_ON_THE_LOOP:
            rows, new_words = await asyncio.to_thread(_rows_of, sources, changed_at)
        else:
            rows, new_words = _rows_of(sources, changed_at)
        stored = await tx.fetch(_STORE, rows, new_words)
        ids = {source["owner_id"] for source in sources} - {row[0] for row in stored}


def _rows_of(sources: Sequence[Any], changed_at: Mapping[UUID, datetime]) -> tuple[str, str]:
    owners, tables, met = {}, defaultdict(list), set[str]()
    for source in sources:
        if source["kind"] == Kind.PHYSICAL_DATASET:
            tables[source["owner_id"]].append(source)
        else:
            owners[source["owner_id"]] = source
    rows = [
        _row_of(owner, tables[key], met) | {"changed_at": str(changed_at[key]) if key in changed_at else None}
        for key, owner in sorted(owners.items())
    ]
    return dump_json(rows), vocabulary.worth_keeping(met)


def _row_of(owner: Any, tables: Sequence[Any], met: set[str]) -> dict[str, Any]:
    documents, key = _documents(owner), owner["name"].lower()
    own = _words_in(owner, documents, MOST_BYTES) if owner["is_live"] else set()
    of_tables = [_words_in(table, _documents(table), MOST_BYTES // len(tables)) for table in tables]
    common = set.intersection(*of_tables) if tables else set()
    uncommon = [table - common for table in of_tables]
    met.update(own, *of_tables)
    title = documents.get(Info.aspect_name, {}).get("title") or ""
    notes = documents.get(ColumnNotes.aspect_name, {}).get("notes", [])
    tags = set(documents.get(Tags.aspect_name, {}).get("names", [])).union(*(note["tags"] for note in notes))
    return {
        "id": str(owner["owner_id"]),
        "top_id": str(owner["top_id"]),
        "about_id": owner["about_id"] and str(owner["about_id"]),
        "revision": (owner["revision"] or 0) + 1,
        "is_live": owner["is_live"],
        "is_deprecated": "deprecation" in documents,
        "kind": owner["kind"],
        "key": key,
        "short_key": key.rpartition(".")[2],
        "title": texts.as_title(title[: terms.LONGEST_TEXT]) or None,
        "fabric_ids": [str(table["fabric_id"]) for table in tables],
        "owner_ids": documents.get(Ownership.aspect_name, {}).get("owners", []),
        "tags": sorted(tags),
        "name_words": words.as_vector(words.distinct([owner["name"], title[:200]], MOST_BYTES)),
        "own_words": words.as_vector(own),
        "common_words": words.as_vector(common),
        "uncommon_words": words.as_vector(set[str]().union(*uncommon)),
        "fabric_words": [words.as_vector(table) for table in uncommon],
    }


def _documents(source: Any) -> dict[str, Any]:
    documents: dict[str, Any] = load_json(source["documents"] or "{}")
    return documents


def _words_in(source: Any, documents: Mapping[str, Any], most_bytes: int) -> set[str]:
    # The hub makes up a comment's name.
    name = "" if source["kind"] == Kind.COMMENT else source["name"]
    return words.distinct([name, *(found.text for found in texts.of_aspects(documents))], most_bytes)
