"""Keeps a hub's workers running, and passes ports and news among them."""

import asyncio
import logging
import socket
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from uuid import UUID

from hub.errors import Unavailable
from hub.hms_thrift.ports import Ports
from hub.jobs.controller import Controller
from hub.server.channel import NEWS, NOTICE, READY, Channel, Message, new_ends
from hub.server.front import DRAIN_SECONDS, Front
from hub.server.worker import Orders

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1
_STOP_SECONDS = DRAIN_SECONDS + 10


@asynccontextmanager
async def supervising(
    count: int, orders: Orders, listener: socket.socket, ports: Ports, controller: Controller
) -> AsyncIterator[Front]:
    """Entered once all of them serve."""
    workers = _Workers(orders, ports, controller)
    readiness = [asyncio.get_running_loop().create_future() for _ in range(count)]
    keepers = [asyncio.create_task(workers.keep_one(ready)) for ready in readiness]
    try:
        if not all(await asyncio.gather(*readiness)):
            raise Unavailable("A worker ended as it started. The log above has the cause.")
        yield workers
    finally:
        for keeper in keepers:
            keeper.cancel()
        listener.close()  # So that the port closes with the last worker.
        await asyncio.wait(keepers)


class _Workers:
    def __init__(self, orders: Orders, ports: Ports, controller: Controller) -> None:
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()  # Never: see keep_one.
        self._orders, self._ports, self._controller = orders, ports, controller
        self._channels: set[Channel] = set()
        self._has_given_notice = False
        ports.on_own_change = lambda fabric_id, listener: self._tell(Message(str(fabric_id), listener))
        controller.tell_others = lambda: self._tell(Message(NEWS))

    def give_notice(self) -> None:
        self._has_given_notice = True
        self._tell(Message(NOTICE))

    async def keep_one(self, ready: asyncio.Future[bool]) -> None:
        """Until it is cancelled."""
        while True:
            try:
                log.warning("A worker ended with status %d. Another takes its place.", await self._run(ready))
            except OSError as error:
                log.error("A worker could not be started: %s", error)
            if not ready.done():
                ready.set_result(False)
            await asyncio.sleep(_RESTART_SECONDS)

    async def _run(self, ready: asyncio.Future[bool]) -> int:
        def hear(message: Message) -> None:
            if message.text == READY:
                if not ready.done():
                    ready.set_result(True)
                return
            self._tell(message, but=channel)
            if message.text == NEWS:
                self._controller.wake()
            else:
                self._ports.replace(UUID(message.text), message.listener)

        ours, theirs = new_ends()
        with closing(Channel(ours, hear)) as channel:
            with theirs:
                process = await _start(self._orders.model_copy(update={"channel": theirs.fileno()}))
            self._channels.add(channel)
            try:
                if self._has_given_notice:
                    channel.send(NOTICE)
                for fabric_id, listener in self._ports.sockets.items():
                    channel.send_port(fabric_id, listener)
                return await process.wait()
            finally:
                self._channels.discard(channel)
                await _stop(process)

    def _tell(self, message: Message, but: Channel | None = None) -> None:
        for channel in self._channels - {but}:
            channel.send(*message)


async def _start(orders: Orders) -> Process:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "hub", "serve", "--as-worker"),
        # When this pipe closes, the worker knows that its parent has died.
        stdin=PIPE,
        pass_fds=[one for one in (orders.listener, orders.channel, orders.cluster) if one is not None],
        # Ctrl-C must reach the parent alone, which stops things in order.
        start_new_session=True,
    )
    assert process.stdin
    process.stdin.write(f"{orders.model_dump_json()}\n".encode())
    return process


async def _stop(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), _STOP_SECONDS)
        except TimeoutError:
            log.error("A worker did not stop in %d seconds, and is killed.", _STOP_SECONDS)
            process.kill()
            await process.wait()
