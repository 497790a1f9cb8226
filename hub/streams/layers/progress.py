"""What a layer's task asks about its views, apart from their segments."""

from typing import Any

from sqlalchemy import func, select, update

from hub.errors import NotFound
from hub.jobs import task_tokens
from hub.jobs.asker import Asker
from hub.streams.layers import finding, supervising
from hub.streams.layers.tables import generations, views
from hub.workflows.streams.pieces import Failure, Named, News

# As `generations.Open.fed` has it: a pending one with segments is behind the served one.
_FED_THROUGH = (
    select(func.min(generations.c.through))
    .where(generations.c.view_id == views.c.id, generations.c.state != "retired")
    .where((generations.c.state == "served") | (generations.c.through > 0))
    .scalar_subquery()
)


async def views_of(asker: Asker, named: Named) -> dict[str, Any]:
    async with asker.session.read() as tx:
        found = await finding.views_named(asker.metastore, tx, named.name)
    return {"stream": found[0].stream, "views": [view.name for view in found]}


async def news(asker: Asker, stream: Named) -> News:
    """An idle speed layer asks this twice a second."""
    may_try = func.coalesce(views.c.retry_at <= func.now(), True)
    own = select(views.c.name, _FED_THROUGH, may_try).filter_by(
        fabric_id=asker.fabric.id, stream=stream.name, user_id=asker.session.caller.user_id
    )
    async with asker.session.read() as tx:
        head = (await finding.readable_master(asker.metastore, tx, stream.name)).head
        found = await tx.rows(own.order_by(views.c.name))
    if not found:
        raise NotFound(f"This run's user has started no view of {stream.name} here. Use `weft stream start`.")
    return News(head=head, behind=[name for name, through, is_due in found if is_due and through < head])


async def note_failure(asker: Asker, failure: Failure) -> dict[str, bool]:
    """Of a view that the caller started. They may since have lost their rights on it."""
    own = {"fabric_id": asker.fabric.id, "user_id": asker.session.caller.user_id}
    noted = (
        update(views)
        .filter_by(**own, name=failure.name)
        .values(
            failures=views.c.failures + 1,
            error=task_tokens.masked(failure.error),
            retry_at=func.now() + supervising.back_off(views.c.failures),
        )
    )
    async with asker.session.write() as tx:
        stream = await tx.value(noted.returning(views.c.stream))
        sound = await tx.row(select(views.c.id).filter_by(**own, stream=stream, failures=0).limit(1))
    # With no stream, the view was stopped or removed meanwhile.
    return {"others_go_on": stream is None or sound is not None}
