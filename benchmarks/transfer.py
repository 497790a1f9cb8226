"""Moves staged Parquet between two processes, as agents do, beside a plain copy over the same loopback.

Run: python -m benchmarks.transfer [--megabytes 1024]
"""

import argparse
import hashlib
import multiprocessing
import os
import resource
import shutil
import socket
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pyarrow
import pyarrow.parquet

from benchmarks.harness import print_machine
from hub.agent.pushdown.addresses import ADDRESS_VARIABLE
from hub.agent.pushdown.meeting import Listener, dial
from hub.agent.pushdown.transfer import Receiver, Sender, parquet_files

MEGABYTE = 2**20


def write_parquet(folder, megabytes):
    """One file of random numbers, which do not compress."""
    schema = pyarrow.schema({"c0": pyarrow.int64()})
    with pyarrow.parquet.ParquetWriter(
        folder / "rows.parquet", schema, compression="zstd", use_dictionary=False
    ) as file:
        for _ in range(megabytes):
            numbers = pyarrow.Array.from_buffers(
                pyarrow.int64(), MEGABYTE // 8, [None, pyarrow.py_buffer(os.urandom(MEGABYTE))]
            )
            file.write_table(pyarrow.table([numbers], schema=schema))


def receive(folder, pipe):
    with closing(Listener()) as listener:
        pipe.send(listener.invitation)
        listener.serve(Receiver(folder), lambda: True)


def send(folder, pipe):
    dial(pipe.recv(), Sender(folder))


def receive_plainly(folder, pipe):
    with socket.create_server(("127.0.0.1", 0)) as server, (folder / "rows.parquet").open("wb") as file:
        pipe.send(server.getsockname())
        with server.accept()[0] as peer:
            shutil.copyfileobj(peer.makefile("rb"), file, MEGABYTE)


def send_plainly(folder, pipe):
    with socket.create_connection(pipe.recv()) as peer, (folder / "rows.parquet").open("rb") as file:
        peer.sendfile(file)


def measured(work, folder, pipe, results):
    """In a process of its own, whose peak before the work is what it began with."""
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    work(folder, pipe)
    after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    results.put((time.perf_counter() - start, after / 1024, (after - before) / 1024))


def digest(folder):
    with parquet_files(folder)[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def move(source, sender, receiver):
    """Seconds, and of the two ends the higher peak and the higher growth in megabytes."""
    context = multiprocessing.get_context("fork")
    results, pipes = context.SimpleQueue(), context.Pipe()
    with tempfile.TemporaryDirectory() as target:
        ends = [(sender, source, pipes[0], results), (receiver, Path(target), pipes[1], results)]
        processes = [context.Process(target=measured, args=end) for end in ends]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
            assert process.exitcode == 0
        assert digest(Path(target)) == digest(source)
    return [max(pair) for pair in zip(results.get(), results.get(), strict=True)]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--megabytes", type=int, default=1024)
    megabytes = parser.parse_args().megabytes
    os.environ[ADDRESS_VARIABLE] = "127.0.0.1"
    print_machine()
    with tempfile.TemporaryDirectory() as name:
        write_parquet(source := Path(name), megabytes)
        rounds = [
            (move(source, send, receive), move(source, send_plainly, receive_plainly)) for _ in range(3)
        ]
    own, plain = (sorted(results)[1] for results in zip(*rounds, strict=True))
    for title, (seconds, peak, growth) in (("Weft", own), ("Plain TCP, unchecked", plain)):
        print(
            f"{title}: {megabytes} MB at {megabytes / seconds:.0f} MB/s, peak {peak:.0f} MB, grown by {growth:.0f} MB"
        )
    print(f"Weft takes {own[0] / plain[0]:.1f} times as long.")


if __name__ == "__main__":
    main()
