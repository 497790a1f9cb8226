"""Messages between a hub's first process and one of its workers. A message may carry a socket."""

import asyncio
import socket
from collections import deque
from collections.abc import Callable
from typing import NamedTuple
from uuid import UUID

# Any other text is the id of a fabric, whose port comes with it or has been closed.
READY, NEWS, NOTICE = "ready", "news", "notice"
_LONGEST = 64


class Message(NamedTuple):
    text: str
    listener: socket.socket | None = None


def new_ends() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(type=socket.SOCK_DGRAM)


class Channel:
    """Sending never waits, so a stuck process holds up no other."""

    def __init__(self, end: socket.socket, hear: Callable[[Message], None]) -> None:
        self._end, self._hear, self._loop = end, hear, asyncio.get_running_loop()
        self._unsent = deque[Message]()
        end.setblocking(False)
        self._loop.add_reader(end.fileno(), self._receive)

    def send(self, text: str, listener: socket.socket | None = None) -> None:
        if text != NEWS or Message(NEWS) not in self._unsent:
            self._unsent.append(Message(text, listener and listener.dup()))
            self._flush()

    def send_port(self, fabric_id: UUID, listener: socket.socket | None) -> None:
        self.send(str(fabric_id), listener)

    def close(self) -> None:
        self._loop.remove_reader(self._end.fileno())
        self._loop.remove_writer(self._end.fileno())
        self._end.close()
        while self._unsent:
            self._forget_first()

    def _flush(self) -> None:
        self._loop.remove_writer(self._end.fileno())
        while self._unsent:
            text, listener = self._unsent[0]
            try:
                socket.send_fds(self._end, [text.encode()], [listener.fileno()] if listener else [])
            except BlockingIOError:
                self._loop.add_writer(self._end.fileno(), self._flush)
                return
            except OSError:
                pass  # The other process has ended.
            self._forget_first()

    def _forget_first(self) -> None:
        if listener := self._unsent.popleft().listener:
            listener.close()

    def _receive(self) -> None:
        try:
            text, descriptors, _, _ = socket.recv_fds(self._end, _LONGEST, 1)
        except OSError:
            return
        self._hear(Message(text.decode(), inherited(descriptors[0]) if descriptors else None))


def inherited(descriptor: int) -> socket.socket:
    """No program that this process starts may keep it open."""
    received = socket.socket(fileno=descriptor)
    received.set_inheritable(False)
    return received
