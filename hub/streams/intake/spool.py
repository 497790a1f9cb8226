"""An external merge sort of encoded facts by their hour, so that each hour gets one file.

The spool has a run for each chunk of the input. A run is groups in the order of their hours, and a group is
a header, each fact's size, and the facts.
"""

import heapq
import io
import os
import struct
import sys
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from typing import IO, Any, NamedTuple

import numpy as np
from fastavro.write import Writer

_HEADER = struct.Struct("qqqq")
_SIZE_BYTES = array("I").itemsize


class Group(NamedTuple):
    hour: int
    # The position of its first fact among all in the spool.
    place: int
    facts: int
    size: int
    offset: int


def add_run(spool: IO[bytes], schema: Any, facts: Sequence[Any], hours: Any, first_place: int) -> Any:
    """Gives each fact's place."""
    order = np.argsort(hours, kind="stable")
    data, ends = _encoded(schema, [facts[index] for index in order.tolist()])
    sizes = np.diff(ends).astype("I")
    distinct, starts = (part.tolist() for part in np.unique(hours[order], return_index=True))
    for hour, start, end in zip(distinct, starts, [*starts[1:], len(facts)], strict=True):
        header = _HEADER.pack(hour, first_place + start, end - start, ends[end] - ends[start])
        spool.write(header + sizes[start:end].tobytes() + data[ends[start] : ends[end]])
    places = np.empty_like(order)
    places[order] = np.arange(first_place, first_place + len(facts))
    return places


def groups(spool: IO[bytes], run_ends: Sequence[int]) -> Iterator[Group]:
    def of_run(offset: int, end: int) -> Iterator[Group]:
        while offset < end:
            hour, place, facts, size = _HEADER.unpack(os.pread(spool.fileno(), _HEADER.size, offset))
            yield Group(hour, place, facts, size, offset + _HEADER.size)
            offset += _HEADER.size + facts * _SIZE_BYTES + size

    return heapq.merge(*map(of_run, [0, *run_ends], run_ends))


def facts_in(spool: IO[bytes], group: Group, is_wanted: bytearray) -> bytes:
    start = group.facts * _SIZE_BYTES
    data = os.pread(spool.fileno(), start + group.size, group.offset)
    if 0 not in is_wanted:
        return data[start:]
    ends = list(accumulate(array("I", data[:start]), initial=start))
    return b"".join(compress((data[ends[n] : ends[n + 1]] for n in range(group.facts)), is_wanted))


def _encoded(schema: Any, facts: Sequence[Any]) -> tuple[bytes, list[int]]:
    """With where each begins, and where the last ends."""
    # It is never flushed, so all stay in its buffer. `schemaless_writer` would take twice as long.
    writer: Any = Writer(io.BytesIO(), schema, sync_interval=sys.maxsize)
    write, tell, ends = writer.write, writer.io.tell, [0]
    for fact in facts:
        write(fact)
        ends.append(tell())
    return writer.io.getvalue(), ends
