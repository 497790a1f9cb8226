"""Reading a notebook's cells at any ref, and saving them."""

from collections.abc import Sequence
from dataclasses import dataclass

from hub.entities.kinds import Kind
from hub.entities.session import Session
from hub.errors import Invalid, LimitExceeded
from hub.gitstore import edits
from hub.gitstore.repository import Commit, Repository
from hub.gitstore.transfer import NO_OBJECT
from hub.projects import writing
from hub.projects.notebook_files import names_at
from hub.projects.service import Projects
from hub.workflows.faults import Fault
from hub.workflows.layout import notebook_file
from hub.workflows.notebooks import Cell, read_cells, write_cells

MOST_CELLS = 500


@dataclass(frozen=True)
class NotebookFile:
    path: str
    commit: str
    # None where the commit has no such file.
    source: str | None
    cells: list[Cell]
    faults: list[Fault]


def read(repository: Repository, name: str, ref: str | None) -> NotebookFile | None:
    """None if there is no such ref."""
    path, commit = _path_of(name), repository.resolve(ref)
    if commit is None:
        return None if ref else NotebookFile(path, NO_OBJECT, None, [], [])
    files = {file.path: file.content for file in repository.files(commit, [path])}
    if path in files and files[path] is None:
        raise Invalid(f"{path} is too large, or is not text in UTF-8. Put that right in a clone.")
    cells, faults = read_cells(path, files.get(path) or "")
    _check_number(cells)
    return NotebookFile(path, str(commit.id), files.get(path), cells, faults)


async def save(
    projects: Projects,
    session: Session,
    to: writing.Destination,
    name: str,
    cells: Sequence[Cell],
    message: str | None,
) -> Commit:
    _check_number(cells)
    path, source = _path_of(name), write_cells(cells)
    if "\0" in source:
        raise Invalid("A cell holds a NUL character, which would make the file binary to Git. Remove it.")

    def edit(repository: Repository, base: str | None) -> edits.Changes:
        names = names_at(repository.resolve(base))
        if name not in names and (twins := [one for one in names if one.lower() == name.lower()]):
            raise Invalid(
                f"The project has a notebook {twins[0]}. Choose a name that differs by more than case."
            )
        return edits.check_changes([(path, source)])

    return await writing.commit(projects, session, to, message or f"Save the notebook {name}", edit)


def _path_of(name: str) -> str:
    Kind.NOTEBOOK.rule.naming.check(name, "notebook")
    return notebook_file(name)


def _check_number(cells: Sequence[Cell]) -> None:
    if len(cells) > MOST_CELLS:
        raise LimitExceeded(f"A notebook has at most {MOST_CELLS} cells. Split it.")
