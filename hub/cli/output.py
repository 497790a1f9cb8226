"""Results go to stdout, as a table for people or as JSON. Progress goes to stderr."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False), flush=True)


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        progress("Nothing to show.")
        return
    names = list(rows[0])
    lines = [[name.upper() for name in names], *([as_text(row.get(name)) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def as_text(value: Any) -> str:
    """Control characters are spelled out, so that what someone stored cannot drive the terminal."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
