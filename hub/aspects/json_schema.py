"""Checks users' JSON Schemas, and documents against them, in worker processes."""

import asyncio
import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from hub.aspects.documents import check_limits
from hub.errors import Invalid, LimitExceeded, Unavailable

CPU_SECONDS = 1

# Each thread starts its worker when first needed. A worker ends when the hub does, as its input closes.
_threads = ThreadPoolExecutor(4, "json-schema")
_own = threading.local()
# A user has one worker at a time, so slow schemas hold up only those who use them.
_turns = WeakValueDictionary[UUID | None, asyncio.Lock]()


async def check_schema(user_id: UUID | None, schema: Any) -> None:
    check_limits(schema, "A JSON Schema")
    if fault := (await _ask(user_id, {"schema": schema}))[0]:
        raise Invalid(f"This is not a usable JSON Schema: {fault}.")


async def faults(user_id: UUID | None, schema: Any, documents: Sequence[Any]) -> list[str | None]:
    """For each document, how it breaks the schema, or None."""
    return await _ask(user_id, {"schema": schema, "documents": documents}) if documents else []


async def _ask(user_id: UUID | None, request: dict[str, Any]) -> list[str | None]:
    async with _turns.setdefault(user_id, asyncio.Lock()):
        answers = await asyncio.wrap_future(_threads.submit(_exchange, request | {"seconds": CPU_SECONDS}))
    if answers and answers[-1].get("out_of_time"):
        raise LimitExceeded(
            f"Applying the JSON Schema takes over {CPU_SECONDS} second. Simplify its patterns and "
            "references, or send a smaller document."
        )
    return [answer["fault"] for answer in answers]


def _exchange(request: dict[str, Any]) -> Any:
    worker: subprocess.Popen[bytes] | None = getattr(_own, "worker", None)
    if worker is None or worker.poll() is not None:
        command = [sys.executable, "-P", "-m", "hub.aspects.schema_worker"]
        worker = _own.worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
    assert worker.stdin and worker.stdout
    try:
        worker.stdin.write(json.dumps(request).encode() + b"\n")
        worker.stdin.flush()
        return json.loads(worker.stdout.readline())
    except (OSError, ValueError):
        worker.kill()
        worker.wait()
        raise Unavailable(
            "The process that applies JSON Schemas ended. Nothing was changed; try again."
        ) from None
