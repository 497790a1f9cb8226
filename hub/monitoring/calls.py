"""The request or Thrift call in hand: its id, and its count and access line once it ends."""

import itertools
import logging
import secrets
from bisect import bisect_left
from collections import Counter, defaultdict
from contextvars import ContextVar
from time import perf_counter
from typing import Literal

from hub.errors import HubError, Unavailable

log = logging.getLogger("hub.calls")

Outcome = Literal["ok", "refused", "error"]

BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

# Plain numbers, since only the event loop writes them and a Thrift call takes under a millisecond.
OUTCOMES: Counter[tuple[str, str, str]] = Counter()
# By protocol and operation: the calls within each bound, those beyond the last, and the sum of seconds.
DURATIONS: defaultdict[tuple[str, str], list[float]] = defaultdict(lambda: [0] * (len(BOUNDS) + 2))
OPEN_CONNECTIONS = Counter({"thrift": 0, "websocket": 0})

CURRENT: ContextVar["Call | None"] = ContextVar("call", default=None)

_numbers = itertools.count(secrets.randbits(63))


class Call:
    """`protocol` and `operation` become labels, so they are never text that a client chose."""

    __slots__ = ("_began", "code", "id", "operation", "outcome", "protocol", "user")

    def __init__(self, protocol: str, operation: str = "unknown", given_id: str | None = None) -> None:
        self.protocol, self.operation = protocol, operation
        self.id = given_id or f"{next(_numbers):016x}"
        self.outcome: Outcome = "ok"
        self.code: str | None = None
        self.user: str | None = None
        self._began = perf_counter()
        CURRENT.set(self)

    def end(self, level: int, **details: object) -> None:
        seconds = perf_counter() - self._began
        OUTCOMES[self.protocol, self.operation, self.outcome] += 1
        durations = DURATIONS[self.protocol, self.operation]
        durations[bisect_left(BOUNDS, seconds)] += 1
        durations[-1] += seconds
        if log.isEnabledFor(level):
            own = {name: getattr(self, name) for name in ("protocol", "operation", "outcome", "code", "user")}
            log.log(level, "request", extra={"details": own | details | {"ms": round(seconds * 1000, 2)}})


def note_operation(name: str) -> None:
    if call := CURRENT.get():
        call.operation = name


def note_user(name: str) -> None:
    if call := CURRENT.get():
        call.user = name


def note_error(code: str) -> None:
    """Of several, one that is the hub's fault counts."""
    if (call := CURRENT.get()) and call.outcome != "error":
        call.code, call.outcome = code, "error" if code in (HubError.code, Unavailable.code) else "refused"


def masked_failure() -> HubError:
    """What a caller is told of an error that was not written for users."""
    call = CURRENT.get()
    return HubError(f"The hub failed. Its log has the details{f', under request {call.id}' if call else ''}.")
