"""What a workflow's task asks while it runs on a platform."""

from typing import Any

from hub.jobs.asker import Asker
from hub.jobs.pushdown import compiling, sending
from hub.jobs_http.source_asks import recipient_of
from hub.workflows.pushdown.instructions import PlatformPlan, Staging


async def platform(asker: Asker, body: PlatformPlan) -> dict[str, Any]:
    async with asker.session.read() as tx:
        recipient = await recipient_of(tx, asker)
    compiled = await compiling.compile_for(asker, recipient, body)
    return compiled.model_dump(mode="json") | {"secrets": [compiled.source.password]}


async def staging(asker: Asker, body: Staging) -> dict[str, Any]:
    return {"id": await sending.send_staging(asker, body), "secrets": [body.invitation.key]}
