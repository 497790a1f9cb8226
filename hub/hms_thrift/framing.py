"""Finds where each message ends, which the unframed protocol does not say.

The scan resumes where it stopped, so a message that arrives in pieces is read once. It also holds the
limits, so the C decoder only ever sees whole messages of a bounded size and depth.
"""

import struct
from dataclasses import dataclass

from thrift.Thrift import TType

from hub.errors import Invalid, LimitExceeded

DEEPEST = 32
MOST_CONTAINERS = 3_000_000  # Structs, lists and maps: one byte on the wire can become 200 in memory.

_VERSION_1 = b"\x80\x01"
_LONGEST_METHOD = 256
_WIDTHS = {TType.BOOL: 1, TType.BYTE: 1, TType.I16: 2, TType.I32: 4, TType.I64: 8, TType.DOUBLE: 8}
_STRING, _STRUCT, _MAP, _SET, _LIST = TType.STRING, TType.STRUCT, TType.MAP, TType.SET, TType.LIST
_read_size = struct.Struct("!I").unpack_from
_read_list = struct.Struct("!BI").unpack_from
_read_map = struct.Struct("!BBI").unpack_from


@dataclass(frozen=True, slots=True)
class Message:
    method: str
    sequence: bytes
    arguments: bytes


class MessageReader:
    def __init__(self, largest: int) -> None:
        self.largest = largest
        self._buffer = bytearray()
        self._begin_message()

    @property
    def is_empty(self) -> bool:
        return not self._buffer

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_message(self) -> Message | None:
        """None until one is whole. After an error the stream cannot be followed any further."""
        if not self._buffer:
            return None
        is_whole = (self._body or self._read_header()) and self._scan()
        if self._position > self.largest:
            raise LimitExceeded(f"A message on this connection has at most {self.largest} bytes.")
        if not is_whole:
            return None
        buffer, body = self._buffer, self._body
        method = buffer[8 : body - 4].decode(errors="replace")
        message = Message(method, bytes(buffer[body - 4 : body]), bytes(buffer[body : self._position]))
        del buffer[: self._position]
        self._begin_message()
        return message

    def _begin_message(self) -> None:
        self._body = self._position = self._containers = 0
        # What is open: None for a struct, or [values left, type, the type after that] for a collection.
        self._open: list[list[int] | None] = [None]

    def _read_header(self) -> bool:
        if not _VERSION_1.startswith(self._buffer[:2]):
            raise Invalid("This port takes Thrift's strict binary protocol, unframed and without SASL.")
        if len(self._buffer) < 8:
            return False
        (length,) = _read_size(self._buffer, 4)
        if length > _LONGEST_METHOD:
            raise Invalid("The method's name is too long.")
        self._body = self._position = 8 + length + 4
        return True

    def _scan(self) -> bool:
        buffer, open_, position = self._buffer, self._open, self._position
        try:
            while open_:
                # Nothing changes until a value's header has been read whole, so a short read can be retried.
                collection = open_[-1]
                if collection is None:
                    kind, start = buffer[position], position + 3
                    if kind == 0:
                        position += 1
                        open_.pop()
                        continue
                elif collection[0] == 0:
                    open_.pop()
                    continue
                else:
                    kind, start = collection[1], position

                if kind == _STRING:
                    position = start + 4 + _read_size(buffer, start)[0]
                elif kind in _WIDTHS:
                    position = start + _WIDTHS[kind]
                else:
                    position = self._enter(kind, start)
                if collection is not None:
                    collection[:] = collection[0] - 1, collection[2], collection[1]
                if position > len(buffer):
                    return False
        except (IndexError, struct.error):
            return False
        finally:
            self._position = position
        return True

    def _enter(self, kind: int, start: int) -> int:
        opened: list[int] | None
        if kind == _STRUCT:
            opened = None
        elif kind in (_LIST, _SET):
            element, count = _read_list(self._buffer, start)
            opened, start = [count, element, element], start + 5
        elif kind == _MAP:
            key, value, count = _read_map(self._buffer, start)
            opened, start = [2 * count, key, value], start + 6
        else:
            raise Invalid(f"{kind} is not a Thrift type.")
        self._open.append(opened)
        self._containers += 1
        if len(self._open) > DEEPEST:
            raise LimitExceeded(f"A message nests at most {DEEPEST} deep.")
        if self._containers > MOST_CONTAINERS or (opened and opened[0] > MOST_CONTAINERS):
            raise LimitExceeded(f"A message holds at most {MOST_CONTAINERS} items. Send smaller batches.")
        return start
