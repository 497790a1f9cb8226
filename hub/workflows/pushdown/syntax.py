"""Holds a parsed node to the parts that are translated, and finds its place for a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import ErrorLevel, exp

from hub.errors import quoted
from hub.workflows.pushdown.types import Untranslatable


@contextmanager
def at(node: exp.Expr) -> Iterator[None]:
    try:
        yield
    except Untranslatable as refusal:
        if refusal.offset is None:
            refusal.offset = min((n.meta["start"] for n in node.walk() if "start" in n.meta), default=None)
        raise


def only(node: exp.Expr, *known: str) -> None:
    """So a clause that a later sqlglot learns to parse is refused, and not left out."""
    for key, part in node.args.items():
        if part and key not in known:
            first = part[0] if isinstance(part, list) else part
            with at(first if isinstance(first, exp.Expr) else node):
                raise unknown(node if isinstance(first, bool | str) else first)


def unknown(node: exp.Expr) -> Untranslatable:
    written = node.sql("spark", unsupported_level=ErrorLevel.IGNORE) or node.key
    return Untranslatable(f"{quoted(written.strip(), 60)} has no faithful translation. Write it another way")
