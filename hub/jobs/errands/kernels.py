"""Running a notebook's cells. A kernel is an errand that holds one Spark session and Python namespace.

Each cell is an errand too, with its own rows and log, which no agent claims: its kernel asks for it.
Whoever changes a cell locks its kernel first.
"""

from collections.abc import Sequence

from sqlalchemy import select, update

from hub.access import gate
from hub.access.gate import Privilege
from hub.db.metadata import AnyRow, AnySelect
from hub.entities.kinds import Kind
from hub.entities.session import Transaction
from hub.entities.store import HUB_ID, Entity
from hub.entities.tables import entities
from hub.errors import Invalid, LimitExceeded
from hub.jobs.errands import ending, sending
from hub.jobs.errands.tables import errands
from hub.sources import routing
from hub.workflows.instructions import Work
from hub.workflows.notebooks import CELL, KERNEL, CellKind
from hub.workflows.queries import LONGEST_SQL

MOST_KERNELS = 3
_E = errands.c


def live() -> AnySelect:
    return select(errands).filter_by(kind=KERNEL, ended_at=None, must_stop=False)


async def find(tx: Transaction, fabric_name: str, project: str, notebook: str) -> AnyRow | None:
    fabric = await sending.require_fabric(tx, fabric_name)
    own = await tx.rows(live().filter_by(user_id=tx.caller.user_id))
    return _among(own, fabric, _title(project, notebook))


async def send_cell(
    tx: Transaction,
    fabric_name: str,
    project: str,
    notebook: str,
    kind: CellKind,
    text: str,
    cluster: str | None,
) -> int:
    """The names only tell kernels apart, so a notebook runs before it is saved."""
    if kind is CellKind.MARKDOWN:
        raise Invalid("Markdown is shown, and not run. Send a SQL, PYTHON or COMMAND cell.")
    if len(text) > LONGEST_SQL:
        raise LimitExceeded(f"A cell has at most {LONGEST_SQL} characters. Put its values in a table.")
    fabric, title = await sending.require_fabric(tx, fabric_name), _title(project, notebook)
    # Two cells sent at once must not start a kernel each.
    await tx.run(select(entities.c.id).filter_by(id=tx.caller.user_id).with_for_update(key_share=True))
    own = await tx.rows(live().filter_by(user_id=tx.caller.user_id).order_by(_E.id).with_for_update())
    terms = {
        "cluster": cluster,
        "may_use": await gate.allowed(tx, Privilege.USE, fabric.id),
        "is_admin": await gate.allowed(tx, Privilege.ADMIN, HUB_ID),
    }
    kernel = _among(own, fabric, title)
    if kernel and kernel.work["details"]["terms"] == terms:
        kernel_id: int = kernel.id
        if idle_since(kernel):
            await tx.run(update(errands).filter_by(id=kernel_id).values(answer={}))
    else:
        # A Spark is restricted or not from its start, so it must not outlast a change of rights.
        if spent := kernel or _one_too_many(own):
            await ending.cancel(tx, spent.id)
        details = {"terms": terms, "user_name": tx.caller.name, "fabric": fabric.name, "project": project}
        kernel_id = await sending.send(
            tx,
            fabric,
            Work(kind=KERNEL, text=title, details=details),
            is_code=kind is CellKind.PYTHON,
            agents=await routing.agents_for_sql(tx, fabric.id, text, None) if kind is CellKind.SQL else None,
            cluster=cluster,
            timeout_seconds=None,
        )
    work = Work(kind=CELL, text=text, details={"kernel": kernel_id, "language": kind})
    return await sending.send(tx, fabric, work, is_code=kind is CellKind.PYTHON)


def _title(project: str, notebook: str) -> str:
    Kind.PROJECT.rule.naming.check(project, "project")
    Kind.NOTEBOOK.rule.naming.check(notebook, "notebook")
    return f"{project}/{notebook}".lower()


def _among(kernels: Sequence[AnyRow], fabric: Entity, title: str) -> AnyRow | None:
    return next((one for one in kernels if (one.fabric_id, one.work["text"]) == (fabric.id, title)), None)


def idle_since(kernel: AnyRow) -> float | None:
    """In seconds of the database's clock. None while it has a cell to run."""
    since: float | None = (kernel.answer or {}).get("idleSince")
    return since


def longest_idle(kernels: Sequence[AnyRow]) -> AnyRow | None:
    return min(filter(idle_since, kernels), key=lambda one: idle_since(one) or 0, default=None)


def _one_too_many(own: Sequence[AnyRow]) -> AnyRow | None:
    if len(own) < MOST_KERNELS:
        return None
    if idle := longest_idle(own):
        return idle
    raise LimitExceeded(f"You have cells running in {MOST_KERNELS} notebooks. Wait for one, or cancel it.")
