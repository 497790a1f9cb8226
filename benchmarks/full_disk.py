"""Fills the disk of a hub's home under mixed writes. It fails on damage, or if the hub does not recover.

python -m benchmarks.full_disk [--rounds 6] [--seconds 10] [--seed 1]

The disk is a tmpfs of its own, so this needs the right to mount one.
"""

import argparse
import os
import random
import subprocess
import time
from contextlib import contextmanager, suppress

import asyncpg

from benchmarks.harness import print_ledger, private_hub
from tests.support.hubs import wait_for
from tests.support.ledger import Ledger, require_whole


@contextmanager
def small_disk(folder, megabytes):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder, left):
    """Gives a function that takes whatever has become free."""
    with (folder / "ballast").open("wb", buffering=0) as ballast:

        def fill(left=0):
            disk = os.statvfs(folder)
            with suppress(OSError):
                size = max(1, disk.f_bavail * disk.f_frsize - left)
                os.posix_fallocate(ballast.fileno(), ballast.seek(0, os.SEEK_END), size)

        fill(left)
        yield fill
    (folder / "ballast").unlink()


def end_wal(hub):
    """Uses up the write-ahead log's files, which stops Postgres itself."""
    with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
        for _ in range(20):
            hub.sql("SELECT pg_logical_emit_message(true, 'filler', ''), pg_switch_wal()")


def restart(ledger):
    """On a full disk the hub may serve or refuse to start, but not crash."""
    hub = ledger.hub
    ledger.is_up.clear()
    hub.stop()
    hub.launch()
    wait_for(lambda: "Weft is serving" in hub.log or hub.process.poll() is not None)
    if hub.process.poll() is not None:
        assert "Traceback" not in hub.log, hub.log
        print(f"A start on the full disk says: {hub.log.strip()}\n")
    hub.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--seconds", type=float, default=10, help="of writing to the full disk, each round")
    parser.add_argument("--megabytes", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with private_hub() as (folder, hub), small_disk(hub.home, options.megabytes):
        try:
            ledger = Ledger(hub.start(), folder, options.seed)
            with ledger.writing():
                for number in range(options.rounds):
                    ledger.wait_for_progress()
                    errors = ledger.errors.total()
                    with filled(hub.home, chance.randrange(300_000)) as fill:
                        time.sleep(options.seconds / 2)
                        fill()
                        if number % 3 == 1:
                            end_wal(hub)
                        time.sleep(options.seconds / 2)
                        assert ledger.errors.total() > errors, "No write met the full disk."
                        assert hub.process.poll() is None, hub.log
                        if number % 3 == 2:
                            restart(ledger)
                    if hub.process.poll() is not None:
                        hub.start()
                        ledger.is_up.set()
                    ledger.wait_for_progress()
            print_ledger(ledger)
            require_whole(ledger)
            unexplained = [key for key in ledger.errors if "The hub failed" in key[1]]
            assert not unexplained, f"These errors name no cause: {unexplained}"
        finally:
            hub.stop()
    print(f"The disk was full {options.rounds} times. Nothing was lost, and `weft check` is clean.")


if __name__ == "__main__":
    main()
