"""Starting a view on a fabric, and removing it."""

from uuid import UUID

from hub.jobs.controller import Controller
from hub.metastore.context import Metastore


async def start_view(controller: Controller, ms: Metastore, project_id: UUID, stream: str, view: str) -> None:
    """Serves it as it is defined on the fabric, and starts its speed layer. It may be repeated.

    The stream's table must be there, and the project must have `layer_jobs.job_files`. The view's database
    is made if need be. The metastore shows the user's SQL as its text, so lineage follows as for any view.
    """
    raise NotImplementedError


async def remove_view(controller: Controller, ms: Metastore, view: str) -> None:
    """From the fabric. Its definition stays in Git."""
    raise NotImplementedError
