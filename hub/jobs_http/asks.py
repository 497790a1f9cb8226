"""What a running task or errand may ask of the hub. Users' code can ask too, so each checks rights itself.

The agent takes a list named `secrets` out of an answer, and masks them in the log.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel

from hub.jobs.asker import Asker
from hub.jobs.errands import results
from hub.workflows.queries import ResultPage

ASKS: dict[str, tuple[type[BaseModel], Callable[[Asker, Any], Awaitable[object]]]] = {
    "rows": (ResultPage, results.take_page),
}
