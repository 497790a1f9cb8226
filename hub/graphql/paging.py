"""Cursor pagination."""

import base64
import re
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar
from uuid import UUID

import strawberry
from sqlalchemy import ColumnElement

from hub.catalog import history, listing
from hub.catalog.listing import Selection
from hub.errors import Invalid, LimitExceeded, quoted
from hub.graphql.context import Info
from hub.graphql.declare import computed, output
from hub.graphql.nodes import Node

T = TypeVar("T")

USUAL_PAGE = 100
LARGEST_PAGE = 1000


@output
class PageInfo:
    """Where a page ends."""

    has_next_page: bool
    """Whether more follows."""
    end_cursor: str | None
    """Pass it as `after` to read on."""


@output
class Page(Generic[T]):
    """A part of a longer list."""

    nodes: list[T]
    """The items on this page."""
    page_info: PageInfo
    """Where this page ends."""
    count: strawberry.Private[Callable[[], Awaitable[int]]]

    @computed()
    async def total_count(self) -> int:
        """How many items all pages hold together."""
        return await self.count()


def check_size(first: int) -> None:
    if first < 0:
        raise Invalid(f"`first` is {first}. Give a number from 0 to {LARGEST_PAGE}.")
    if first > LARGEST_PAGE:
        raise LimitExceeded(f"A page holds at most {LARGEST_PAGE} items. Read the rest with `after`.")


async def entity_page(info: Info, selection: Selection, first: int, after: str | None) -> Page[Any]:
    check_size(first)
    session = info.context.session

    async def count() -> int:
        async with session.read() as tx:
            return await listing.count(tx, selection)

    async with session.read() as tx:
        found = await listing.page(tx, selection, first + 1, _position(after) if after else None)
    shown = found[:first]
    end = _cursor(shown[-1].name.lower(), shown[-1].id) if shown else after
    page_info = PageInfo(has_next_page=len(found) > first, end_cursor=end)
    return Page(nodes=[Node.of(entity) for entity in shown], page_info=page_info, count=count)


async def fact_page(
    info: Info, which: ColumnElement[bool], first: int, after: str | None, show: Callable[[history.Fact], T]
) -> Page[T]:
    check_size(first)
    session = info.context.session

    async def count() -> int:
        async with session.read() as tx:
            return await history.count(tx, which)

    async with session.read() as tx:
        found = await history.newest_first(tx, which, first + 1, fact_position(after))
    shown = found[:first]
    page_info = PageInfo(
        has_next_page=len(found) > first, end_cursor=str(shown[-1].position) if shown else after
    )
    return Page(nodes=[show(fact) for fact in shown], page_info=page_info, count=count)


def fact_position(cursor: str | None) -> int | None:
    if cursor is not None and not re.fullmatch("[0-9]{1,18}", cursor):
        raise _bad_cursor(cursor)
    return None if cursor is None else int(cursor)


def _bad_cursor(cursor: str) -> Invalid:
    return Invalid(f"{quoted(cursor)} is not a cursor of this list. Pass a page's endCursor.")


def _cursor(key: str, entity_id: UUID) -> str:
    return base64.urlsafe_b64encode(entity_id.bytes + key.encode()).decode()


def _position(cursor: str) -> tuple[str, UUID]:
    try:
        data = base64.urlsafe_b64decode(cursor)
        return data[16:].decode("ascii"), UUID(bytes=data[:16])
    except ValueError:
        raise _bad_cursor(cursor) from None
