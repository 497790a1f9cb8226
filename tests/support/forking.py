"""`weft` as a process forked from one that has imported the hub, which saves most of a start's time."""

import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloaded"])


class Forked:
    """As much of `Popen` as the tests use."""

    def __init__(self, arguments, environment, folder, log_file):
        self._process = _CONTEXT.Process(target=_run, args=(arguments, environment, folder, log_file))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("weft", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def _run(arguments, environment, folder, log_file):
    from hub.cli.main import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    with log_file.open("a") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    sys.argv = ["weft", *arguments]
    main()
