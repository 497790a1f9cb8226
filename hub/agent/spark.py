"""The agent's end of one Spark, which runs one task at a time."""

import asyncio
import fcntl
import json
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from hub.agent import asks, launch, processes
from hub.agent.cluster_warden import IN_USE
from hub.agent.link import Link
from hub.agent.task_log import TaskLog
from hub.agent.warded import Warded
from hub.runtime.asking import SOCKET_VARIABLE
from hub.workflows.instructions import Assignment

# A JVM keeps a little of every session, so it is replaced now and then.
_MOST_TASKS = 200
_LONGEST_MESSAGE = 2**24


def key_of(assignment: Assignment) -> Hashable:
    """Within a cluster, tasks with the same key can share a Spark."""
    own = launch.workflow_settings(assignment, of_session=False)
    return (
        assignment.user_id,
        assignment.may_run_code,
        assignment.work.kind == "scala",
        frozenset(own.items()),
    )


class Spark:
    """`opened` is the hub's id for it, if it may outlive its first task."""

    def __init__(
        self,
        assignment: Assignment,
        how: launch.Launch,
        opened: UUID | None,
        token: str,
        cluster_folder: Path,
        terms: Mapping[str, Any],
    ) -> None:
        self.key, self.how, self.opened, self._token = key_of(assignment), how, opened, token
        self.idle_since: float | None = None
        self.is_stale = False
        self._log: TaskLog | None = None
        self._tasks = 0
        self._folder = Path(tempfile.mkdtemp(prefix="spark-", dir=cluster_folder))
        environment = how.prepare(self._folder, token) | {SOCKET_VARIABLE: str(self._folder / "asks")}
        self._channel, theirs = socket.socketpair()
        self._channel.setblocking(False)
        mode = "scala" if assignment.work.kind == "scala" else "connect" if how.remote else "jvm"
        self._remote = {"remote": how.remote, "settings": how.settings} if how.remote else {}
        command = [sys.executable, "-P", "-m", "hub.agent.host", mode, str(theirs.fileno())]
        with theirs, (cluster_folder / IN_USE).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            self.warden = Warded(
                "hub.agent.warden",
                {"command": command, "keep": [theirs.fileno()], **terms},
                environment,
                lambda printed: self._log.add(printed) if self._log else None,
                folder=self._folder,
                descriptors=[theirs.fileno(), lock.fileno()],
            )

    @property
    def is_usable(self) -> bool:
        return not self.is_stale and self.warden.is_alive

    async def run(
        self, assignment: Assignment, link: Link, log: TaskLog, on_application: Callable[[str], None]
    ) -> dict[str, Any] | None:
        """The task's outcome, or None if the Spark ended first. After a task that fails, it is stale."""
        log.secrets.append(self._token)
        self._log, self._tasks, self.idle_since = log, self._tasks + 1, None
        order = assignment.model_dump(mode="json", exclude={"lease", "cluster", "metastore"})
        order |= {
            "url": link.url,
            "authority": link.authority,
            "title": assignment.title,
            "interrupt": str(self._folder / "interrupt"),
            "settings": launch.workflow_settings(assignment, of_session=True),
            **self._remote,
        }
        (self._folder / "interrupt").unlink(missing_ok=True)
        outcome = None
        try:
            async with asks.answering(self._folder / "asks", link, assignment.lease, log):
                with suppress(ConnectionError):
                    outcome = await self._carry_out(order, on_application)
        finally:
            self.is_stale |= not (outcome and outcome["is_reusable"]) or self._tasks >= _MOST_TASKS
        return outcome

    def interrupt(self) -> None:
        """Asks an errand to stop."""
        (self._folder / "interrupt").touch()

    def rest(self) -> None:
        self.warden.read_output()
        self._log, self.idle_since = None, processes.now()

    async def end(self) -> None:
        self.is_stale = True
        await self.warden.end()
        self._channel.close()
        await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)

    async def _carry_out(
        self, order: dict[str, Any], on_application: Callable[[str], None]
    ) -> dict[str, Any] | None:
        loop, unread = asyncio.get_running_loop(), bytearray()
        await loop.sock_sendall(self._channel, json.dumps(order).encode() + b"\n")
        while len(unread) < _LONGEST_MESSAGE and (received := await loop.sock_recv(self._channel, 2**20)):
            *lines, unread = (unread + received).split(b"\n")
            for message in map(json.loads, lines):
                if "application" not in message:
                    return dict(message)
                on_application(message["application"])
        return None
