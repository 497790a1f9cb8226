"""Processes for appends' work, which would stall the hub's own."""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from hub.errors import Unavailable, from_code

_LONGEST_ANSWER = 2**22


@dataclass
class Worker:
    process: Process
    is_busy: bool = False

    async def ask(self, step: str, **arguments: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        self.is_busy = True
        try:
            self.process.stdin.write(json.dumps(arguments | {"step": step}).encode() + b"\n")
            answer = json.loads(await self.process.stdout.readline())
        except (OSError, RuntimeError, ValueError):
            raise Unavailable(
                "The process that checks facts ended. Nothing was appended; try again."
            ) from None
        self.is_busy = False
        if "code" in answer:
            raise from_code(answer["code"], answer["message"])
        return answer["value"]


class Workers:
    """Each starts when first needed, and ends when the hub does, as its input closes."""

    def __init__(self, most: int) -> None:
        self._turns = asyncio.Semaphore(most)
        self._idle: list[Worker] = []

    @asynccontextmanager
    async def one(self) -> AsyncIterator[Worker]:
        async with self._turns:
            self._idle = [worker for worker in self._idle if worker.process.returncode is None]
            worker = self._idle.pop() if self._idle else await _start()
            try:
                yield worker
            finally:
                if worker.is_busy:
                    with suppress(ProcessLookupError):
                        worker.process.kill()
                else:
                    self._idle.append(worker)


async def _start() -> Worker:
    command = (sys.executable, "-P", "-m", "hub.streams.intake")
    return Worker(
        await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_ANSWER, start_new_session=True
        )
    )
