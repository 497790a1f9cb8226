"""Looking up rows of a stream's view, without Spark."""

from datetime import datetime

from strawberry.scalars import JSON

from hub.aspects.base import Long
from hub.errors import Invalid
from hub.graphql.context import Info
from hub.graphql.declare import Query, field, output
from hub.graphql.errand_types import ResultColumn
from hub.graphql.paging import USUAL_PAGE, PageInfo, check_size
from hub.streams.lookup import answering
from hub.streams.lookup.question import Question


@output
class ViewFreshness:
    """How far the rows of an answer are behind their stream."""

    complete_until: datetime
    """They count every fact that was acknowledged before this."""
    waiting_facts: Long
    """How many facts of the stream they do not count yet."""
    batch_at: datetime | None
    """When the batch layer last swapped its result in."""
    error: str | None
    """Why the speed layer is failing on this view."""


@output
class ViewRows:
    """A page of a view's rows, in the order of their keys with the time bin last."""

    columns: list[ResultColumn]
    """Those of the view."""
    rows: list[JSON]
    """Each is an array of values, in the forms that `runSql` gives."""
    page_info: PageInfo
    """Where this page ends."""
    freshness: ViewFreshness
    """Of this page."""


@field(Query)
async def look_up_view(
    info: Info,
    name: str,
    fabric: str,
    key: JSON | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    first: int = USUAL_PAGE,
    after: str | None = None,
) -> ViewRows | None:
    """Rows of a stream's view. `key` is an object with values for some or all of its keys. The range takes
    the time bins that start at `since` or later, and before `until`. It needs `read` on the view."""
    check_size(first)
    values: object = {} if key is None else key
    if not isinstance(values, dict):
        raise Invalid('`key` is not an object. Write it like {"url": "/home"}.')
    question = Question(first, values, since, until, after)
    if not (answer := await answering.look_up(info.context.session, fabric, name, question)):
        return None
    return ViewRows(
        columns=[ResultColumn(name=column.name, type=column.type) for column in answer.columns],
        rows=list(map(JSON, answer.page.rows)),
        page_info=PageInfo(has_next_page=answer.page.has_more, end_cursor=answer.page.end_cursor),
        freshness=ViewFreshness(**vars(answer.freshness)),
    )
