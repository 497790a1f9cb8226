"""How commands reach the hub, and read the arguments that they share."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from hub.errors import HubError, Invalid, NotFound, quoted
from hub.workflows.json_objects import without_repeats

Limit = Annotated[int | None, typer.Option(min=1, help="Show at most this many.")]
_KINDS = ("dataset", "schema", "project", "fabric", "user", "team", "secret", "report", "term", "data_source")


def _complete_reference(incomplete: str) -> list[str]:
    kind, colon, name = incomplete.partition(":")
    if colon:
        return [f"{kind}:{found}" for found in names_of(kind)(name)]
    return [start for start in ("hub", *(f"{kind}:" for kind in _KINDS)) if start.startswith(incomplete)]


Entity = Annotated[
    str,
    typer.Argument(help="An id, or KIND:NAME as in dataset:shop.orders.", autocompletion=_complete_reference),
]


def group(name: str, help_text: str) -> typer.Typer:
    return typer.Typer(name=name, help=help_text, no_args_is_help=True)


def ask(operation: str, /, **variables: Any) -> Any:
    """The value of the operation's one root field."""
    from hub.client import Client

    with Client() as client:
        (value,) = client.execute(operation, **variables).values()
    return value


def each_node(operation: str, limit: int | None, /, **variables: Any) -> Iterator[dict[str, Any]]:
    """`PAGE_INFO` in the operation stands for what paging needs."""
    from hub.client.connection import PAGE_INFO, Client

    with Client() as client:
        yield from islice(client.nodes(operation.replace("PAGE_INFO", PAGE_INFO), **variables), limit)


def look_up(reference: str, fields: str, declared: str = "", /, **variables: Any) -> dict[str, Any]:
    """Fields of one entity. `declared` declares the further variables that they use."""
    query = f"query($id: ID! {declared}) {{ entity(id: $id) {{ {fields} }} }}"
    found: dict[str, Any] | None = ask(query, id=reference, **variables)
    if found is None:
        raise NotFound(
            f"There is no {quoted(reference)} that you may see. Check the KIND:NAME, and your grants."
        )
    return found


def names_of(kind: str) -> Callable[[str], list[str]]:
    """For the shell's completion, which stays quiet when no hub answers."""

    def complete(incomplete: str) -> list[str]:
        query = """query($kind: Kind, $start: String) {
            entities(kind: $kind, where: {namePrefix: $start}) { nodes { name } } }"""
        with suppress(HubError):
            return [node["name"] for node in ask(query, kind=kind.upper(), start=incomplete)["nodes"]]
        return []

    return complete


OnFabric = Annotated[str, typer.Option(help="The fabric's name.", autocompletion=names_of("fabric"))]


def read_text(source: str) -> str:
    """The text itself, or that of @FILE, or standard input for '-'."""
    if source != "-" and not source.startswith("@"):
        return source
    try:
        return (sys.stdin.buffer.read() if source == "-" else Path(source[1:]).read_bytes()).decode(
            "utf-8-sig"
        )
    except (OSError, UnicodeDecodeError) as error:
        raise Invalid(f"{quoted(source)} cannot be read as UTF-8 text: {error}.") from None


def read_json(source: str) -> Any:
    try:
        value = json.loads(read_text(source), object_pairs_hook=without_repeats, parse_float=exact_float)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise Invalid(
            f"{quoted(source)} is not JSON: {error}. Give JSON, @FILE, or - for standard input."
        ) from None
    return value


def exact_float(text: str) -> float:
    if Decimal(repr(float(text))) != Decimal(text):
        raise Invalid(f"The number {quoted(text)} does not fit a 64-bit float. Write it as a string.")
    return float(text)


def moment(text: str) -> str:
    """A time without an offset is the machine's local time."""
    try:
        return datetime.fromisoformat(text).astimezone().isoformat()
    except (ValueError, OverflowError):
        raise typer.BadParameter(
            f"{quoted(text)} is not a time. Write 2031-04-09 or 2031-04-09T08:00Z."
        ) from None


def time_option(help_text: str) -> Any:
    return typer.Option(parser=moment, metavar="TIME", help=help_text)
