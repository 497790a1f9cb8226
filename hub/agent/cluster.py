"""A cluster as this agent has started it, with the Sparks on it."""

import asyncio
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from hub.agent import processes
from hub.agent.cluster_warden import IN_USE, STARTED, printed_settings
from hub.agent.spark import Spark
from hub.agent.task_log import TaskLog
from hub.agent.warded import Warded
from hub.errors import RunFailed
from hub.workflows.instructions import Assignment

FOLDER_PREFIX = "weft-cluster-"


def key_of(assignment: Assignment) -> tuple[str, int | None]:
    """Tasks with the same key share one start and one stop."""
    described = assignment.cluster.model_dump_json() + assignment.metastore.model_dump_json()
    return described, None if assignment.cluster.is_warm else assignment.run


class Cluster:
    def __init__(self, assignment: Assignment, terms: Mapping[str, Any]) -> None:
        self.key, self.given = key_of(assignment), assignment.cluster
        self.run = self.key[1]
        self.sparks: list[Spark] = []
        # The attempts that use it, by lease.
        self.logs: dict[UUID, TaskLog] = {}
        self.idle_since = processes.now()
        # Known once it has started.
        self.printed: dict[str, str] | None = None if self.given.start else {}
        self.has_failed = False
        self.folder = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX))
        (self.folder / IN_USE).touch()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("WEFT_")}
        environment |= {
            "WEFT_FABRIC": assignment.fabric,
            "WEFT_CLUSTER": self.given.name,
            "WEFT_CLUSTER_ID": f"weft-{uuid4().hex[:12]}",
            "WEFT_CLUSTER_FOLDER": str(self.folder),
        }
        commands = {"start": self.given.start, "stop": self.given.stop, "folder": str(self.folder)}
        complaints = os.dup(2)
        try:
            self.warden = Warded(
                "hub.agent.cluster_warden",
                {**commands, "complaints": complaints, "leases": [], "sparks": [], **terms},
                environment,
                self._relay,
                descriptors=[complaints],
            )
        finally:
            os.close(complaints)

    @property
    def is_usable(self) -> bool:
        return not self.has_failed and self.warden.is_alive

    def tell_warden(self) -> None:
        """What it must report if the agent cannot."""
        opened = [str(spark.opened) for spark in self.sparks if spark.opened]
        self.warden.tell({"leases": [str(lease) for lease in self.logs], "sparks": opened})

    async def wait_until_started(self) -> dict[str, str]:
        """The settings that the start command printed."""
        while self.printed is None:
            if not self.warden.is_alive:
                raise RunFailed(f"The start of the cluster {self.given.name} was broken off.")
            if not (self.folder / STARTED).exists():
                await asyncio.sleep(0.05)
                continue
            self.warden.read_output()
            if status := int((self.folder / STARTED).read_text()):
                self.has_failed = True
                raise RunFailed(
                    f"The start command of the cluster {self.given.name} ended with status {status}. "
                    "The task's log has its messages."
                )
            self.printed = printed_settings(self.folder)
        return self.printed

    def _relay(self, printed: bytes) -> None:
        for log in self.logs.values() if self.printed is None else ():
            log.add(printed)
