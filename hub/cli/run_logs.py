"""A run's log on a terminal."""

from collections.abc import Iterator
from typing import Any

from hub.cli.output import printable, progress


def pieces(run_id: str, task: str | None, *, follow: bool, after: int = 0) -> Iterator[dict[str, Any]]:
    from hub.client import Client, run_logs

    return run_logs.pieces(
        Client, lambda text: progress(printable(text)), run_id, task, follow=follow, after=after
    )


def end_of_log(run_id: str) -> int:
    return max((piece["position"] for piece in pieces(run_id, None, follow=False)), default=0)


def as_lines(piece: dict[str, Any], run_id: str) -> str:
    from hub.client.run_logs import lines_of

    return "\n".join(map(printable, lines_of(piece, run_id)))
