"""Runs every check on one snapshot."""

from dataclasses import dataclass

from sqlalchemy import select

from hub.catalog.secrets import Secrets
from hub.db import migrate
from hub.db.database import Database
from hub.entities.store import Entity
from hub.entities.tables import entities, fact_head
from hub.operations.checking import facts, repositories, state
from hub.operations.checking.derived import Rebuilt
from hub.operations.checking.findings import RESTORE, Finding, Findings, Problem
from hub.operations.reaching import long_transaction
from hub.projects import tables
from hub.projects.service import Projects
from hub.settings import Settings

_UNDERIVABLE = Problem(
    "derived.failed",
    "Search and lineage cannot be derived from what is stored.",
    f"Mend the other findings first. {RESTORE}",
)


@dataclass(frozen=True)
class Report:
    # Of the last fact that the snapshot holds.
    position: int
    findings: list[Finding]


async def check(database: Database, settings: Settings) -> Report:
    findings = Findings()
    projects = Projects(settings.repository_folder, Secrets(settings.secret_key_file))
    async with long_transaction(database) as tx:
        await migrate.require_current(tx.connection)
        rebuilt = await Rebuilt.begin(tx)
        for problem, query in (facts.RULES | state.RULES).items():
            await findings.add_rows(tx, problem, query)
        await state.check_tables(tx, findings)

        added_to, left_out = list[tuple[Entity, str | None]](), list[str]()
        for row in await tx.rows(select(entities).join(tables.repositories)):
            project = Entity.of(row)
            (indexed,) = await tx.rows(select(tables.repositories).filter_by(project_id=project.id))
            folder = projects.folder(project.id)
            if (
                await repositories.check(database, tx, findings, project, indexed, folder)
                and not row.deleted_at
            ):
                added_to.append((project, indexed.indexed_commit))
            else:
                left_out.append(str(project.id))
        try:
            for project, commit in added_to:
                await rebuilt.add_project(projects, project, commit)
            await rebuilt.compare(findings, left_out)
        except (ValueError, LookupError, TypeError, AttributeError) as error:  # A damaged document.
            findings.add(_UNDERIVABLE, [f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"])
        return Report(await tx.value(select(fact_head.c.position)) or 0, list(findings.by_name.values()))
