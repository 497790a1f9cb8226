"""The listening sockets, one for each fabric. A hub's processes share them, and no other can bind them."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from hub.entities.store import Entity
from hub.errors import Unavailable
from hub.secrets.certificates import Identity

# Told of a fabric's new socket, or with None that its socket is about to be closed.
Watcher = Callable[[UUID, socket.socket | None], None]


def _tell_nobody(fabric_id: UUID, listener: socket.socket | None) -> None:
    pass


class Ports:
    def __init__(self, host: str, identity: Identity) -> None:
        self._host = host
        self.identity = identity
        self.sockets: dict[UUID, socket.socket] = {}
        # The first hears of every change, and the second of those that began in this process.
        self.on_change: Watcher = _tell_nobody
        self.on_own_change: Watcher = _tell_nobody

    @property
    def certificate(self) -> str:
        return self.identity.authority

    def uri(self, port: int) -> str:
        host = self.identity.host
        return f"thrift://[{host}]:{port}" if ":" in host else f"thrift://{host}:{port}"

    def is_open(self, fabric_id: UUID) -> bool:
        return fabric_id in self.sockets

    async def open(self, fabric: Entity, port: int) -> None:
        if self.is_open(fabric.id):
            return
        try:
            family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
            listener = socket.create_server((self._host, port), family=family, backlog=1024)
        except OSError as error:
            raise Unavailable(
                f"The metastore of {fabric} cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
                f"Stop the program that holds the port; `lsof -i :{port}` names it."
            ) from None
        self.replace(fabric.id, listener)
        self.on_own_change(fabric.id, listener)

    def close(self, fabric_id: UUID) -> None:
        if listener := self.sockets.get(fabric_id):
            with suppress(OSError):  # On Linux this frees the port at once, whoever else has the socket.
                listener.shutdown(socket.SHUT_RD)
            self.replace(fabric_id, None)
            self.on_own_change(fabric_id, None)

    def close_all(self) -> None:
        for fabric_id in list(self.sockets):
            self.close(fabric_id)

    def replace(self, fabric_id: UUID, listener: socket.socket | None) -> None:
        """In this process only."""
        if old := self.sockets.pop(fabric_id, None):
            self.on_change(fabric_id, None)
            old.close()
        if listener:
            listener.setblocking(False)
            self.sockets[fabric_id] = listener
            self.on_change(fabric_id, listener)
