"""Running a workflow that is in no commit on its platform."""

from functools import partial

from pydantic import ValidationError
from strawberry.scalars import JSON

from hub.errors import Invalid
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, field
from hub.graphql.errand_types import Errand
from hub.jobs.pushdown import sending
from hub.workflows.pushdown.instructions import PlatformPlan


@field(Mutation)
async def run_on_platform(info: Info, fabric: str, plan: JSON, wait_seconds: float = 0) -> Errand:
    """What `weft run` sends for a workflow that names a platform. The answer has each dataset's rows."""
    try:
        given = PlatformPlan.model_validate(plan)
    except ValidationError:
        raise Invalid("This is not a workflow's plan. Use `weft run`, of the hub's own version.") from None
    return await Errand.sent(
        info, partial(sending.send_workflow, fabric_name=fabric, given=given), wait_seconds
    )
