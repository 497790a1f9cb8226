"""Tries each limit that needs no Spark, at it and past it, on a hub whose memory is capped."""

import argparse
import re
import resource
import sys
import time
from pathlib import Path

from thrift.Thrift import TException

from benchmarks.harness import print_table, scratch_hubs
from benchmarks.limit_cases import cases
from tests.support.hubs import Refusal


def peak_megabytes(hub):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{hub.process.pid}/status").read_text())[1]) // 1024


def timed(attempt, size):
    """The seconds taken, and the refusal's text if there was one."""
    started = time.perf_counter()
    try:
        attempt(size)
        refusal = None
    except (Refusal, TException) as error:
        refusal = str(getattr(error, "message", error))
    return time.perf_counter() - started, refusal


def try_limit(hub, case, options):
    """A row of the table, and what is wrong."""
    Path(f"/proc/{hub.process.pid}/clear_refs").write_text("5")  # Resets the peak.
    within, wrongly_refused = timed(case.attempt, case.limit - case.margin)
    past, refusal = timed(case.attempt, case.limit + 1)
    faults = [f"refused within the limit: {wrongly_refused}"] if wrongly_refused else []
    if refusal is None:
        faults.append("taken past the limit")
    elif not re.search(case.named or f"{case.limit}|{case.limit:,}", refusal):
        faults.append(f"the refusal does not name the limit: {refusal}")
    if within > options.seconds or past > options.refusal_seconds:
        faults.append("too slow")
    assert hub.admin("{ viewer { name } }") == {"name": "admin"}
    return (case.name, f"{case.limit:,}", f"{within:.2f}", f"{past:.2f}", peak_megabytes(hub)), faults


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("only", nargs="?", default="", help="a regular expression for the limits' names")
    arguments.add_argument(
        "--megabytes", type=int, default=2048, help="the cap on each of the hub's processes"
    )
    arguments.add_argument("--seconds", type=float, default=30, help="for a request within a limit")
    arguments.add_argument("--refusal-seconds", type=float, default=5)
    options, rows, failures = arguments.parse_args(), [], 0
    with scratch_hubs(1) as (folder, (hub,)):
        resource.prlimit(hub.process.pid, resource.RLIMIT_DATA, (options.megabytes * 2**20,) * 2)
        for case in cases(hub, folder):
            if re.search(options.only, case.name):
                row, faults = try_limit(hub, case, options)
                rows.append(row)
                failures += len(faults)
                for fault in faults:
                    print(f"{case.name}: {fault:.400}", flush=True)
        print_table(("Limit", "Size", "At it, s", "Refused, s", "The hub's peak, MiB"), rows)
        assert "Traceback" not in hub.log, hub.log[-4000:]
    sys.exit("A limit does not hold. See above." if failures else 0)


if __name__ == "__main__":
    main()
