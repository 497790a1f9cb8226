"""The listening ports, one for each fabric."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from hub.db.database import Database
from hub.entities.store import Entity
from hub.errors import Unavailable
from hub.hms_thrift.connection import Connection

# Tokens cross these ports in the clear, so they stay on loopback whatever host HTTP is served on.
_HOST = "127.0.0.1"
_DRAIN_SECONDS = 20


@dataclass
class _Port:
    server: asyncio.Server
    connections: set[Connection] = field(default_factory=set)


class ThriftListeners:
    def __init__(self, database: Database, reserved: Sequence[Path]) -> None:
        self._database = database
        self._reserved = reserved
        self._ports: dict[UUID, _Port] = {}
        self._serving: set[asyncio.Task[None]] = set()

    def uri(self, port: int) -> str:
        return f"thrift://{_HOST}:{port}"

    async def open(self, fabric: Entity, port: int) -> None:
        if fabric.id in self._ports:
            return
        connections: set[Connection] = set()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            connection = Connection(self._database, fabric.id, self._reserved, reader, writer)
            task = asyncio.create_task(connection.serve())
            connections.add(connection)
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
            task.add_done_callback(lambda _: connections.discard(connection))

        try:
            server = await asyncio.start_server(accept, _HOST, port, backlog=1024)
        except OSError as error:
            raise Unavailable(
                f"The metastore of {fabric} cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
                f"Stop the program that holds the port; `lsof -i :{port}` names it."
            ) from None
        self._ports[fabric.id] = _Port(server, connections)

    def close(self, fabric_id: UUID) -> None:
        if port := self._ports.pop(fabric_id, None):
            port.server.close()
            for connection in port.connections:
                connection.end()

    async def drain(self) -> None:
        """Closes every port, and waits for the calls in hand."""
        for fabric_id in list(self._ports):
            self.close(fabric_id)
        if self._serving:
            await asyncio.wait(self._serving, timeout=_DRAIN_SECONDS)
