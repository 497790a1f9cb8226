"""Reading and following a run's log."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from hub.client.connection import Client
from hub.errors import NotFound, Unavailable, quoted

_POLL_SECONDS = 0.25
_PATIENCE_SECONDS = 600


def pieces(
    connect: Callable[[], Client],
    say: Callable[[str], None],
    run_id: str,
    task: str | None,
    *,
    follow: bool,
    after: int = 0,
) -> Iterator[dict[str, Any]]:
    """Following outlasts a restart of the hub. `say` is told what the run waits for."""
    query = """query($id: ID!, $after: Int!, $task: String) {
        run(id: $id) { endedAt waiting
            log(after: $after, task: $task) { position runId task attempt text } } }"""
    told, heard_at = None, time.monotonic()
    while True:
        try:
            with connect() as client:
                while True:
                    found = require_run(
                        client.execute(query, id=run_id, after=after, task=task)["run"], run_id
                    )
                    heard_at = time.monotonic()
                    if found["waiting"] not in (None, told):
                        say(found["waiting"])
                    told = found["waiting"]
                    yield from found["log"]
                    if found["log"]:
                        after = found["log"][-1]["position"]
                    elif found["endedAt"] or not follow:
                        return
                    else:
                        time.sleep(_POLL_SECONDS)
        except Unavailable as error:
            if not follow or time.monotonic() - heard_at > _PATIENCE_SECONDS:
                raise
            if told != error.code:
                say(f"{error} Still trying.")
            told = error.code
            time.sleep(1)


def lines_of(piece: dict[str, Any], run_id: str) -> list[str]:
    nested = f"run {piece['runId']} " * (piece["runId"] != run_id)
    again = f" #{piece['attempt']}" * (piece["attempt"] > 1)
    lines = piece["text"].expandtabs().removesuffix("\n").split("\n")
    return [f"[{nested}{piece['task']}{again}] {line.rstrip()}" for line in lines]


def require_run(found: dict[str, Any] | None, run_id: str) -> dict[str, Any]:
    if found is None:
        raise NotFound(f"There is no run {quoted(run_id)} that you may see. `weft job history` lists them.")
    return found
