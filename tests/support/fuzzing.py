"""Seeded changes to real inputs, and what a parser may do about them."""

import random
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from hub.errors import HubError
from hub.workflows.faults import Fault

_PIECE = re.compile(rb"\w+|\s+|.", re.DOTALL)
_NUMBERS = [
    b"0",
    b"-1",
    b"99",
    b"2147483648",
    b"9" * 20,
    b"9" * 5000,
    b"1e999",
    b"1e999999999",
    b"0.0",
    b"nan",
]
_ODD = [
    *(bytes([one]) for one in b"\0\r\n\t'\"`\\()[]{}<>,.;:*/#?%$=-@|"),
    *(one.encode() for one in ("\u00b2", "\u0663", "\u0130", "\u00df", "\ufeff", "\u2028", "\U0001f600")),
    *(b"null", b"true", b"[]", b"{}", b'""', b"''", b"()", b"/*", b"--", b"\\ud800", b"\\u0000"),
    *(b"\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\xff"),
]
_BRACKETS = [(b"(", b")"), (b"[", b"]"), (b'{"a":', b"}"), (b"array<", b">"), (b"NOT ", b""), (b"-", b"")]


@dataclass(frozen=True)
class Parser:
    read: Callable
    samples: list
    # What its callers turn into a message for the user.
    refusals: tuple = (HubError, Fault)
    takes_bytes: bool = False

    def inputs(self, seed):
        """Endless, and the same for the same seed."""
        chance = random.Random(seed)
        samples = [_PIECE.findall(one if isinstance(one, bytes) else one.encode()) for one in self.samples]
        while True:
            pieces = list(chance.choice(samples))
            for _ in range(chance.choice((1, 1, 1, 2, 2, 4))):
                _change(chance, pieces, chance.choice(samples))
            data = b"".join(pieces)[:200_000]
            yield data if self.takes_bytes else data.decode(errors="replace")

    def fault_on(self, given):
        """The exception and the line of Weft that it came through, if it is no refusal."""
        try:
            self.read(given)
        except self.refusals:
            pass
        except Exception as error:
            return f"{type(error).__name__} at {place_of(error)}"
        return None


def place_of(error):
    frames = traceback.extract_tb(error.__traceback__)
    last = ([frame for frame in frames if "/hub/" in frame.filename] or frames)[-1]
    return f"{last.filename.rpartition('/hub/')[2]}:{last.lineno}"


def _change(chance, pieces, other):
    at = chance.randrange(len(pieces) + 1)
    span = slice(at, at + chance.choice((1, 1, 1, 2, 3, 8)))
    start = chance.randrange(len(other))
    match chance.randrange(12):
        case 0 | 1:
            del pieces[span]
        case 2:
            del pieces[at:]
        case 3:
            pieces[span] = pieces[span] * chance.choice((2, 2, 3, 40, 2000))
        case 4:
            pieces[at:at] = other[start : start + chance.randint(1, 8)]
        case 5:
            pieces[span] = other[start : start + chance.randint(1, 4)]
        case 6:
            pieces.insert(at, chance.choice(_ODD))
        case 7:
            pieces[span] = [chance.choice(_ODD)]
        case 8:
            if numbers := [n for n, piece in enumerate(pieces) if piece.isdigit()]:
                pieces[chance.choice(numbers)] = chance.choice(_NUMBERS)
        case 9:
            (opening, closing), depth = chance.choice(_BRACKETS), chance.choice((1, 1, 30, 3000))
            pieces[span] = [opening * depth, *pieces[span], closing * depth]
        case 10:
            if words := [n for n, piece in enumerate(pieces) if piece.isalnum()]:
                pieces[chance.choice(words)] = chance.choice([one for one in other if one.strip()])
        case _:
            pieces[span] = [chance.randbytes(1)]
