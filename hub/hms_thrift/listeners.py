"""The listening ports, one for each fabric. Each takes both TLS and plain connections."""

import asyncio
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from hub.db.database import Database
from hub.entities.store import Entity
from hub.errors import Unavailable
from hub.hms_thrift.connection import STRANGERS_SECONDS, Connection
from hub.secrets.certificates import Identity

_DRAIN_SECONDS = 20
_TLS_HANDSHAKE = b"\x16"


@dataclass
class _Port:
    socket: socket.socket
    # The tasks of clients that have not spoken yet.
    waiting: set[asyncio.Task[None]] = field(default_factory=set)
    connections: set[Connection] = field(default_factory=set)


class ThriftListeners:
    def __init__(self, database: Database, reserved: Sequence[Path], host: str, identity: Identity) -> None:
        self._database = database
        self._reserved = reserved
        self._host = host
        self._identity = identity
        self._ports: dict[UUID, _Port] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def certificate(self) -> str:
        return self._identity.authority

    def uri(self, port: int) -> str:
        host = self._identity.host
        return f"thrift://[{host}]:{port}" if ":" in host else f"thrift://{host}:{port}"

    async def open(self, fabric: Entity, port: int) -> None:
        if fabric.id in self._ports:
            return
        try:
            family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
            opened = _Port(socket.create_server((self._host, port), family=family, backlog=1024))
        except OSError as error:
            raise Unavailable(
                f"The metastore of {fabric} cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
                f"Stop the program that holds the port; `lsof -i :{port}` names it."
            ) from None
        opened.socket.setblocking(False)
        self._ports[fabric.id] = opened
        asyncio.get_running_loop().add_reader(opened.socket.fileno(), self._accept, fabric.id, opened)

    def close(self, fabric_id: UUID) -> None:
        if port := self._ports.pop(fabric_id, None):
            asyncio.get_running_loop().remove_reader(port.socket.fileno())
            port.socket.close()
            for task in port.waiting:
                task.cancel()
            for connection in port.connections:
                connection.end()

    async def drain(self) -> None:
        """Closes every port, and waits for the calls in hand."""
        for fabric_id in list(self._ports):
            self.close(fabric_id)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_DRAIN_SECONDS)

    def _accept(self, fabric_id: UUID, port: _Port) -> None:
        with suppress(OSError):
            client, _ = port.socket.accept()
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
