"""An append's two steps in a worker. Between them, the hub finds out which ids are new."""

import io
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import IO, Any

import fastavro
import numpy as np

from hub.errors import LimitExceeded
from hub.files import durable
from hub.streams import layout
from hub.streams.intake import id_files, identity, reading, spool, values
from hub.streams.intake.protocol import body_file
from hub.streams.intake.validating import Shape
from hub.workflows.streams.stored_schema import avro_of, not_null

MOST_FACTS = 100_000_000
MOST_HOURS = 100_000
LARGEST_SPOOL = 32 * 2**30
_BLOCK_BYTES = 2**18


def prepare(
    scratch: str, all_fields: str, id_field: str | None, time_field: str, salt: str
) -> dict[str, Any]:
    folder, shape = Path(scratch), Shape(json.loads(all_fields), id_field, time_field)
    schema, ids_of = fastavro.parse_schema(avro_of(shape.tree)), identity.hasher(shape, bytes.fromhex(salt))
    time_type = next(not_null(one["type"]) for one in shape.tree["fields"] if one["name"] == time_field)
    one_hour = 3600 * 10**6 // values.micros_in(time_type["logicalType"])
    count, run_ends, all_hours = 0, [], set[int]()
    with (folder / "spool").open("wb") as file:
        for facts in filter(None, reading.chunks(body_file(folder), shape)):
            hours = np.fromiter(map(itemgetter(time_field), facts), "i8", len(facts)) // one_hour
            id_files.add(folder, ids_of(facts), spool.add_run(file, schema, facts, hours, count))
            count += len(facts)
            run_ends.append(file.tell())
            all_hours.update(hours.tolist())
            if count > MOST_FACTS or len(all_hours) > MOST_HOURS or file.tell() > LARGEST_SPOOL:
                raise LimitExceeded(
                    f"A batch has at most {MOST_FACTS:,} facts, in {MOST_HOURS:,} different hours and "
                    f"{LARGEST_SPOOL >> 30} GiB. Send it in parts. Nothing was appended."
                )
    body_file(folder).unlink()
    return {"count": count, "run_ends": run_ends, "pieces": count and id_files.sort(folder, count)}


def write(
    scratch: str, all_fields: str, hidden: str, count: int, run_ends: list[int], pieces: int
) -> list[int]:
    """A file of the new facts for each hour that has any, on disk when this returns. Gives those hours."""
    is_new, hours = id_files.kept(Path(scratch), count, pieces), []
    header, marker = io.BytesIO(), os.urandom(16)
    schema = avro_of(json.loads(all_fields))
    fastavro.writer(header, schema, [], codec="deflate", sync_marker=marker)
    with Path(scratch, "spool").open("rb") as file, durable.new_folder(hidden):
        groups = (g for g in spool.groups(file, run_ends) if is_new.find(1, g.place, g.place + g.facts) >= 0)
        for hour, of_hour in groupby(groups, attrgetter("hour")):
            with durable.new_file(layout.hidden_file(hidden, hour)) as target:
                target.write(header.getvalue())
                for facts, data in _blocks(file, of_hour, is_new):
                    fastavro.schemaless_writer(target, "long", facts)
                    fastavro.schemaless_writer(target, "bytes", zlib.compress(data, 1, -15))
                    target.write(marker)
            hours.append(hour)
    return hours


def _blocks(
    file: IO[bytes], groups: Iterable[spool.Group], is_new: bytearray
) -> Iterator[tuple[int, bytearray]]:
    facts, data = 0, bytearray()
    for group in groups:
        is_wanted = is_new[group.place : group.place + group.facts]
        facts += is_wanted.count(1)
        data += spool.facts_in(file, group, is_wanted)
        if len(data) >= _BLOCK_BYTES:
            yield facts, data
            facts, data = 0, bytearray()
    if facts:
        yield facts, data
