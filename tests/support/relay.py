"""Stands between a hub and its Postgres, as a network that can fail."""

import socket
import threading
from contextlib import closing, suppress
from urllib.parse import parse_qs, urlsplit


class Relay:
    def __init__(self, database_url):
        given = urlsplit(database_url)
        self._target = f"{parse_qs(given.query)['host'][0]}/.s.PGSQL.5432"
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = (
            f"postgresql://weft@127.0.0.1:{self._listener.getsockname()[1]}{given.path}?sslmode=disable"
        )
        self._flowing, self._is_cut, self._sockets = threading.Event(), False, []
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    def hang(self):
        self._flowing.clear()

    def cut(self):
        self._is_cut = True
        while self._sockets:
            _end(self._sockets.pop())

    def mend(self):
        self._is_cut = False
        self._flowing.set()

    def close(self):
        self.mend()
        self.cut()
        _end(self._listener)

    def _accept(self):
        with closing(self._listener), suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self._is_cut:
                    client.close()
                    continue
                server = socket.socket(socket.AF_UNIX)
                server.connect(self._target)
                self._sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target):
        with closing(source):
            with suppress(OSError):
                while data := source.recv(2**16):
                    self._flowing.wait()
                    target.sendall(data)
            _end(target)


def _end(one):
    with suppress(OSError):
        one.shutdown(socket.SHUT_RDWR)
