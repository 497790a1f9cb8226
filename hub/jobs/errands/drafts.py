"""Errands that preview a step or run a workflow's tests, with uncommitted changes laid over a ref."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from hub.access.gate import Privilege
from hub.entities.session import Session, Transaction
from hub.errors import Invalid, LimitExceeded
from hub.gitstore.repository import Repository
from hub.jobs.errands import sending
from hub.projects import vouching
from hub.projects.drafts import Draft
from hub.projects.service import Projects
from hub.sources import routing
from hub.workflows.artifact import shared_modules, zipped
from hub.workflows.drafts import Built, Preview, build_preview, build_tests, places_of
from hub.workflows.instructions import Work

USUAL_ROWS = 100
_MOST_ROWS = 10_000
_LARGEST = 8 * 2**20
_TIMEOUT = 600

Send = Callable[[Transaction], Awaitable[int]]


@dataclass(frozen=True)
class Wanted:
    project: str
    workflow: str
    fabric: str
    ref: str | None
    files: Sequence[tuple[str, str | None]]


async def preview(projects: Projects, session: Session, wanted: Wanted, step: str, max_rows: int) -> Send:
    if not 0 <= max_rows <= _MOST_ROWS:
        raise Invalid(f"maxRows is {max_rows}. Give a number from 0 to {_MOST_ROWS}.")

    def build(draft: Draft, fabric: str) -> Built:
        files = draft.contents(places_of(wanted.workflow, with_tests=False))
        return build_preview(files, wanted.workflow, step, fabric, max_rows)

    work = Work(kind="preview", text=f"{wanted.project}/{wanted.workflow}/{step}")
    return await _prepare(projects, session, wanted, work, build)


async def tests(projects: Projects, session: Session, wanted: Wanted) -> Send:
    def build(draft: Draft, _: str) -> Built:
        return build_tests(draft.contents(places_of(wanted.workflow, with_tests=True)), wanted.workflow)

    work = Work(kind="test", text=f"{wanted.project}/{wanted.workflow}")
    return await _prepare(projects, session, wanted, work, build)


async def _prepare(
    projects: Projects, session: Session, wanted: Wanted, work: Work, build: Callable[[Draft, str], Built]
) -> Send:
    """Builds it outside the transaction that sends it."""
    project = await projects.open(session, wanted.project, Privilege.READ)
    async with session.read() as tx:
        fabric = await sending.require_fabric(tx, wanted.fabric)
        known = [await vouching.deployed(tx, project.id, where) for where in (None, fabric.id)]

    def read(repository: Repository) -> tuple[Built, list[str]]:
        draft = Draft.over(repository, wanted.ref, wanted.files)
        built = build(draft, fabric.name)
        work.details = _details_of(built)
        return built, draft.unvouched(built.files, known)

    built, unvouched = await projects.use(project.id, read)

    async def send(tx: Transaction) -> int:
        agents = None
        if isinstance(built.order, Preview):
            datasets = {
                name for step in built.order.plan.steps for name, *_ in step.references if "." in name
            }
            tables = await routing.tables_of(tx, fabric.id, datasets)
            agents = await routing.agents_for_tables(tx, fabric.id, tables)
        return await sending.send(
            tx,
            fabric,
            work,
            is_code=built.has_python,
            agents=agents,
            timeout_seconds=_TIMEOUT,
            unvouched=unvouched,
        )

    return send


def _details_of(built: Built) -> dict[str, str]:
    # As text, since Postgres would put a test's columns in another order.
    details = {"order": built.order.model_dump_json()}
    if modules := shared_modules(built.files):
        details["modules"] = base64.b64encode(zipped(modules)).decode()
    if sum(map(len, details.values())) > _LARGEST:
        raise LimitExceeded(
            f"A draft's steps, tests and lib/ have at most {_LARGEST // 2**20} MiB together. "
            "Use `weft test` or `weft run`."
        )
    return details
