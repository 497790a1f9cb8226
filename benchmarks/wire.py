"""A Thrift client that costs almost nothing: it sends prepared bytes and decodes no reply."""

import selectors
import socket
import struct
import time

from hive_metastore import ThriftHiveMetastore as service

from hub.hms_thrift.framing import MessageReader
from hub.metastore import codec


def message(method, *arguments):
    header = struct.pack("!HHi", 0x8001, 1, len(method)) + method.encode() + bytes(4)
    return header + codec.encode(getattr(service, f"{method}_args")(*arguments))


class Wire:
    """A reply's end is known only by parsing it, so each repeated call is first made once to learn its size."""

    def __init__(self, port, token=None):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = memoryview(bytearray(2**20))
        self.checked("set_ugi", "bench", [token] if token else [])

    def checked(self, method, *arguments):
        """The decoded result, which must be a success, and the reply's size."""
        self.socket.sendall(message(method, *arguments))
        reader, size = MessageReader(2**31), 0
        while (reply := reader.next_message()) is None:
            data = self.socket.recv(2**20)
            assert data
            reader.feed(data)
            size += len(data)
        result = vars(codec.decode(getattr(service, f"{method}_result"), reply.arguments))
        assert not any(value for name, value in result.items() if name != "success"), result
        return result.get("success"), size

    def exchange(self, request, size):
        self.socket.sendall(request)
        while size > 0:
            received = self.socket.recv_into(self.buffer)
            assert received
            size -= received
        assert size == 0

    def repeatable(self, method, *arguments, expect):
        """A function that makes the call again."""
        result, size = self.checked(method, *arguments)
        assert len(result) == expect
        request = message(method, *arguments)
        return lambda: self.exchange(request, size)


def calls_per_second(wires, request, size, seconds):
    """Each connection sends its next call as soon as it has the last one's reply."""
    with selectors.DefaultSelector() as selector:
        for wire in wires:
            selector.register(wire.socket, selectors.EVENT_READ, [size])
            wire.socket.sendall(request)
        done, started = 0, time.perf_counter()
        while selector.get_map():
            for key, _ in selector.select():
                key.data[0] -= key.fileobj.recv_into(wires[0].buffer)
                if key.data[0] == 0:
                    done, key.data[0] = done + 1, size
                    if time.perf_counter() - started < seconds:
                        key.fileobj.sendall(request)
                    else:
                        selector.unregister(key.fileobj)
        return done / (time.perf_counter() - started)
