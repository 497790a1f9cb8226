"""Appending against fastavro alone: python -m benchmarks.streams_append [FACTS]"""

import json
import random
import re
import sys
import time
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

import fastavro

from benchmarks.harness import medians, print_table, scratch_hubs
from tests.support.hive import Fabric
from tests.support.streams import PAGE_VIEWS, Stream

START = 1_900_000_000_000
DAY = 86_400_000
AT_ONCE = 100_000


def page_views(facts, days, seed=0):
    """In lists, in no order of time."""
    draw = random.Random(seed)
    made = (
        {
            "id": f"{draw.getrandbits(96):024x}",
            "at": START + draw.randrange(days * DAY),
            "url": f"/products/{draw.randrange(5000)}",
            "visitor": f"v{draw.randrange(10**6)}",
            "ms": draw.randrange(5000),
        }
        for _ in range(facts)
    )
    while some := list(islice(made, AT_ONCE)):
        yield some


def write_files(folder, facts, days):
    """Gives the seconds that fastavro took, with the records in memory and no compression."""
    seconds = 0
    with (folder / "facts.avro").open("wb") as avro, (folder / "facts.jsonl").open("w") as text:
        writer = fastavro.write.Writer(avro, PAGE_VIEWS)
        for some in page_views(facts, days):
            started = time.perf_counter()
            for fact in some:
                writer.write(fact)
            writer.flush()
            seconds += time.perf_counter() - started
            for fact in some:
                print(
                    json.dumps(fact | {"at": datetime.fromtimestamp(fact["at"] / 1000, UTC).isoformat()}),
                    file=text,
                )
    return seconds


def peak_megabytes(pid):
    """The largest among a process and its children."""
    own = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024
    children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return max([own, *map(peak_megabytes, children)])


def main(facts=10_000_000):
    with scratch_hubs(1) as (folder, (hub,)):
        fabric, rows = Fabric(hub).name, []

        def measure(case, stream, file, new):
            started = time.perf_counter()
            done = hub.cli("stream", "append", stream.name, folder / file, "--fabric", fabric, "--json")
            seconds = time.perf_counter() - started
            assert done.returncode == 0 and json.loads(done.stdout)["new"] == new, done
            rates = (f"{facts / taken:,.0f}" for taken in (seconds, alone))
            rows.append((case, *rates, f"{alone / seconds:.2f}", peak_megabytes(hub.process.pid)))

        alone, full = write_files(folder, facts, 7), Stream(hub.admin, fabric)
        measure("JSON Lines, a week", full, "facts.jsonl", facts)
        measure("The same again: all repeats", full, "facts.jsonl", 0)
        measure("With ids from the content", Stream(hub.admin, fabric, id=None), "facts.jsonl", facts)
        measure("Avro", Stream(hub.admin, fabric), "facts.avro", facts)
        alone = write_files(folder, facts, 365)
        measure("JSON Lines, a year", Stream(hub.admin, fabric), "facts.jsonl", facts)
        print_table(
            (f"{facts:,} facts", "Facts a second", "fastavro alone", "Ratio", "Largest process, MB"), rows
        )

        seeds = count(1)

        def small(stream):
            return lambda: stream.append(
                [fact | {"at": START} for fact in next(page_views(100, 1, next(seeds)))]
            )

        taken = medians(small(Stream(hub.admin, fabric)), small(full), rounds=50)
        print_table(
            ("100 facts, ms", "Into a new stream", "Into the full one"),
            [("", *(f"{ms:.0f}" for ms in taken))],
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
