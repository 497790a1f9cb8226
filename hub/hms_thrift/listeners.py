"""Takes clients from the fabrics' ports. Each port takes both TLS and plain connections."""

import asyncio
import errno
import logging
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from hub.db.database import Database
from hub.hms_thrift.connection import STRANGERS_SECONDS, Connection
from hub.hms_thrift.ports import Ports

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1
_TLS_HANDSHAKE = b"\x16"


@dataclass
class _Port:
    socket: socket.socket
    # The tasks of clients that have not spoken yet.
    waiting: set[asyncio.Task[None]] = field(default_factory=set)
    connections: set[Connection] = field(default_factory=set)


class ThriftListeners:
    def __init__(self, database: Database, reserved: Sequence[Path], ports: Ports) -> None:
        self._database = database
        self._reserved = reserved
        self._identity = ports.identity
        self._ports: dict[UUID, _Port] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_stopped = False
        ports.on_change = self._follow
        for fabric_id, listener in ports.sockets.items():
            self._follow(fabric_id, listener)

    def stop(self) -> set[asyncio.Task[None]]:
        """Takes no more clients. It gives the tasks of those whose calls are still in hand."""
        self._is_stopped = True
        for fabric_id in list(self._ports):
            self._follow(fabric_id, None)
        return self._tasks

    def _follow(self, fabric_id: UUID, listener: socket.socket | None) -> None:
        if port := self._ports.pop(fabric_id, None):
            asyncio.get_running_loop().remove_reader(port.socket.fileno())
            for task in port.waiting:
                task.cancel()
            for connection in port.connections:
                connection.end()
        if listener and not self._is_stopped:
            self._ports[fabric_id] = port = _Port(listener)
            self._listen(fabric_id, port)

    def _listen(self, fabric_id: UUID, port: _Port) -> None:
        if self._ports.get(fabric_id) is port:
            asyncio.get_running_loop().add_reader(port.socket.fileno(), self._accept, fabric_id, port)

    def _accept(self, fabric_id: UUID, port: _Port) -> None:
        try:
            client, _ = port.socket.accept()
        except (BlockingIOError, ConnectionError):
            return  # Another worker took it, or it left.
        except OSError as error:
            # The socket stays readable, so without a pause this would take the whole core.
            asyncio.get_running_loop().remove_reader(port.socket.fileno())
            asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._listen, fabric_id, port)
            if error.errno != errno.EINVAL:  # Another process has closed the port, and is about to say so.
                log.warning("The metastore cannot take a client: %s. See `ulimit -n`.", error.strerror)
            return
        task = asyncio.create_task(self._serve(fabric_id, port, client))
        for tasks in (self._tasks, port.waiting):
            tasks.add(task)
            task.add_done_callback(tasks.discard)

    async def _serve(self, fabric_id: UUID, port: _Port, client: socket.socket) -> None:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(2**18)
        protocol = asyncio.StreamReaderProtocol(reader)
        try:
            client.setblocking(False)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            tls = self._identity.context if await _first_byte(client) == _TLS_HANDSHAKE else None
            transport, _ = await loop.connect_accepted_socket(lambda: protocol, client, ssl=tls)
        except OSError:
            client.close()
            return
        port.waiting.discard(asyncio.current_task())
        # So that the next part of a long reply is made while the client reads the last.
        transport.set_write_buffer_limits(2**21)
        writer = asyncio.StreamWriter(transport, protocol, reader, loop)
        connection = Connection(self._database, fabric_id, self._reserved, reader, writer)
        port.connections.add(connection)
        try:
            await connection.serve()
        finally:
            port.connections.discard(connection)


async def _first_byte(client: socket.socket) -> bytes:
    """Leaves it unread."""
    loop, has_spoken = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(client.fileno(), has_spoken.set)
    try:
        await asyncio.wait_for(has_spoken.wait(), STRANGERS_SECONDS)
    finally:
        loop.remove_reader(client.fileno())
    return client.recv(1, socket.MSG_PEEK)
