"""Runs a cluster's start command, and its stop command whatever becomes of the agent.

It then reports the leases that the agent left behind, so that their retries need not wait.
"""

import fcntl
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

from hub.agent.warden import GAVE_UP, Watch

# In the cluster's folder: what start printed, its exit status, and the lock that each Spark's warden holds.
PRINTED, STARTED, IN_USE = "printed", "started", "in-use"

_SETTING = re.compile(r"^(spark\.[\w.-]+|[A-Z][A-Z0-9_]*)=([^\0\n]*)$", re.MULTILINE)
_LONGEST_PRINTED = 2**20
_STOP_SECONDS = 1800


def printed_settings(folder: Path) -> dict[str, str]:
    with suppress(FileNotFoundError), (folder / PRINTED).open("rb") as file:
        text = file.read(_LONGEST_PRINTED).decode(errors="replace")
        return {name: value.strip() for name, value in _SETTING.findall(text)}
    return {}


def main() -> int:
    watch = Watch()
    folder, start = Path(watch.orders["folder"]), None
    is_starting = bool(watch.orders["start"])
    if is_starting:
        with (folder / PRINTED).open("wb") as printed:
            start = subprocess.Popen(
                watch.orders["start"], shell=True, stdin=subprocess.DEVNULL, stdout=printed, process_group=0
            )
    for pid, status in watch.exits():
        if start and pid == start.pid:
            is_starting = False
            (folder / "status").write_text(str(status))
            (folder / "status").rename(folder / STARTED)
    # What a finished start left running, such as a tunnel, may be needed until the stop.
    if start and is_starting:
        watch.end_all(start.pid)
    with suppress(FileNotFoundError), (folder / IN_USE).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    complaint = _stop(watch.orders["stop"], folder) if watch.orders["stop"] else ""
    watch.end_all(start.pid if start else None)
    shutil.rmtree(folder, ignore_errors=True)
    _report(watch.orders, "fell silent" if watch.is_late else "died")
    with suppress(OSError):
        os.write(watch.orders["complaints"], complaint.encode())
    return GAVE_UP if watch.is_late else 0


def _stop(command: str, folder: Path) -> str:
    """What went wrong, if anything. Its output goes to a file, since the agent's pipe may be broken."""
    settings = {re.sub(r"\W", "_", name).upper(): value for name, value in printed_settings(folder).items()}
    folder.mkdir(mode=0o700, exist_ok=True)
    with (folder / "stopped").open("w+b") as output:
        try:
            subprocess.run(
                command,
                shell=True,
                check=True,
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=_STOP_SECONDS,
            )
        except (subprocess.SubprocessError, OSError) as error:
            output.seek(max(0, output.tell() - 2000))
            ending = f"status {error.returncode}" if hasattr(error, "returncode") else type(error).__name__
            return (
                f"The stop command of the cluster {os.environ['WEFT_CLUSTER']} ended with {ending}. "
                f"Check that {os.environ['WEFT_CLUSTER_ID']} is not still running.\n"
                f"{output.read(2000).decode(errors='replace')}"
            )
    return ""


def _report(orders: dict[str, Any], fate: str) -> None:
    """Once each. If the hub does not hear, they expire."""
    lost = {"status": "lost", "error": f"The agent {fate} while it ran the task."}
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler(None if orders["by_proxy"] else {}),
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=orders["authority"] or None)),
    )
    for path, body in (
        *(("finish", {"lease": lease, **lost}) for lease in orders["leases"]),
        *(("cluster/close", {"id": opened}) for opened in orders["sparks"]),
    ):
        request = urllib.request.Request(
            orders["address"] + path, json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with suppress(OSError):
            opener.open(request, timeout=10).close()


if __name__ == "__main__":
    sys.exit(main())
