"""Edits of a workflow's graph, as the smallest changes to its files. All other bytes stay as they are."""

import ast
import re
import tomllib
from collections.abc import Iterable

from sqlglot import exp

from hub.errors import AlreadyExists, Conflict, Invalid, NotFound, quoted
from hub.workflows.definition import DATASET_NAME
from hub.workflows.layout import folder_of
from hub.workflows.sources import Files, text_of
from hub.workflows.steps import STEP_NAME, Reference, Step, parse_step
from hub.workflows.workflow import STEP_FILE, read_workflow

# The new text of each file, or None to delete it.
Edits = dict[str, str | None]
# Where a piece of text starts and ends, and what takes its place.
Splice = tuple[int, int, str]

_BOM = "\ufeff"


class Editor:
    def __init__(self, workflow: str, files: Files) -> None:
        self._name, self._files, self._folder = workflow, files, folder_of(workflow)
        matches = {path: STEP_FILE.fullmatch(path.removeprefix(f"{self._folder}/")) for path in files}
        self._paths = {match[1].lower(): path for path, match in matches.items() if match}

    def add(self, name: str, text: str, *, is_python: bool) -> Edits:
        self._require_free(name)
        return self._sound({f"{self._folder}/steps/{name}.{'py' if is_python else 'sql'}": text})

    def change(self, name: str, text: str) -> Edits:
        return self._sound({self._path_of(name): text})

    def remove(self, name: str) -> Edits:
        path, name = self._path_of(name), name.lower()
        users = [other for other in self._paths if other != name and self._uses(other, name)]
        users += [
            dataset
            for dataset, output in read_workflow(self._name, self._files).outputs.items()
            if output.lower() == name
        ]
        users += self._expected_rows(name)
        if users:
            raise Conflict(f"The step {name} is used by {', '.join(users)}. Change those first.")
        return {path: None}

    def rename(self, name: str, new_name: str) -> Edits:
        """Its readers, its output in workflow.toml and its tests' expected rows follow."""
        old_path, name = self._path_of(name), name.lower()
        self._require_free(new_name)
        edits: Edits = {}
        for other in self._paths:
            if uses := self._uses(other, name):
                step = self._step(other)
                edits[step.path] = self._spliced(
                    step, _repointed(step, uses, new_name, renames_qualifiers=True)
                )
        own = self._step(name)
        if own.language == "python" and new_name.lower() in _names_in_code(own.text):
            raise Conflict(f"{own.path} already uses the name {new_name}. Choose another.")
        renamed = [(*m.span(1), new_name) for m in re.finditer(rf"^def\s+({name})\b", own.text, re.M | re.I)]
        edits[f"{self._folder}/steps/{new_name}.{old_path.rpartition('.')[2]}"] = self._spliced(
            own, renamed if own.language == "python" else []
        )
        edits[old_path] = None
        for path in self._expected_rows(name):
            moved = f"{path.rpartition('/')[0]}/{new_name}.{path.rpartition('.')[2]}"
            edits |= {path: None, moved: self._raw(path)}
        return self._sound(edits | self._with_output_renamed(name, new_name))

    def connect(self, name: str, source: str, replacing: str | None) -> Edits:
        """Makes a step read a step or dataset in place of another, or of its only one."""
        step = self._step(name)
        if not re.fullmatch(f"{STEP_NAME}|{DATASET_NAME}", source):
            raise Invalid(
                f"{quoted(source)} is not the name of a step or dataset. Write STEP or database.table."
            )
        inputs = sorted({reference.name for reference in step.references})
        old = replacing.lower() if replacing else inputs[0] if len(inputs) == 1 else None
        if old is None or old not in inputs:
            raise Invalid(
                f"Say which input of {step.name} to replace. It reads: {', '.join(inputs) or 'nothing'}."
            )
        return self._sound({step.path: self._spliced(step, _repointed(step, self._uses(name, old), source))})

    def _with_output_renamed(self, name: str, new_name: str) -> Edits:
        path = f"{self._folder}/workflow.toml"
        output = next(
            (o for o in read_workflow(self._name, self._files).outputs.values() if o.lower() == name), None
        )
        if output is None:
            return {}
        text = self._raw(path)
        wanted = tomllib.loads(text.removeprefix(_BOM))
        wanted["outputs"][new_name] = wanted["outputs"].pop(output)
        # As a table's header or a dotted key, or else as a key inside [outputs].
        for before in (r"\[?[ \t]*outputs[ \t]*\.[ \t]*", ""):
            edited = re.sub(
                rf"""^({_BOM}?[ \t]*{before}["']?){output}(?=["']?[ \t]*[.\]=])""",
                rf"\g<1>{new_name}",
                text,
                flags=re.M,
            )
            if tomllib.loads(edited.removeprefix(_BOM)) == wanted:
                return {path: edited}
        raise Conflict(
            f"The output in {path} cannot be renamed safely. Write it as [outputs.{output}] first."
        )

    def _sound(self, edits: Edits) -> Edits:
        """An edit may leave old faults, but bring no new ones."""
        files = {path: content for path, content in self._files.items() if path not in edits}
        files |= {path: text.encode() for path, text in edits.items() if text is not None}
        known = {fault.message for fault in read_workflow(self._name, self._files).faults}
        for fault in read_workflow(self._name, files).faults:
            if fault.message not in known:
                raise fault
        return edits

    def _expected_rows(self, name: str) -> list[str]:
        return [path for path in self._files if re.search(rf"/tests/[^/]+/expected/{name}\.\w+$", path, re.I)]

    def _uses(self, reader: str, name: str) -> list[Reference]:
        return [reference for reference in self._step(reader).references if reference.name == name]

    def _step(self, name: str) -> Step:
        """Parsed with its own line breaks, so that positions are the file's."""
        path = self._path_of(name)
        return parse_step(path, self._raw(path).removeprefix(_BOM))

    def _raw(self, path: str) -> str:
        text_of(path, self._files[path])  # It raises for what is not UTF-8.
        return self._files[path].decode()

    def _spliced(self, step: Step, splices: Iterable[Splice]) -> str:
        text = step.text
        for start, end, new in sorted(splices, reverse=True):
            text = text[:start] + new + text[end:]
        return (_BOM if self._raw(step.path).startswith(_BOM) else "") + text

    def _path_of(self, name: str) -> str:
        if name.lower() not in self._paths:
            raise NotFound(f"There is no step {quoted(name)}. The steps are: {', '.join(self._paths)}.")
        return self._paths[name.lower()]

    def _require_free(self, name: str) -> None:
        if not re.fullmatch(STEP_NAME, name):
            raise Invalid(f"{quoted(name)} is not a step's name. Use ASCII letters, digits and '_'.")
        if name.lower() in self._paths:
            raise AlreadyExists(f"There is a step {name} already. Choose another name.")


def _names_in_code(text: str) -> set[str]:
    return {node.id.lower() for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}


def _repointed(
    step: Step, uses: list[Reference], source: str, *, renames_qualifiers: bool = False
) -> list[Splice]:
    if step.query is None:
        return _repointed_arguments(step, uses, source)
    if source.lower() in {cte.alias for cte in step.query.find_all(exp.CTE)}:
        raise Conflict(
            f"{step.path} has a WITH clause named {source}, which would hide the step. Rename that."
        )
    # Where the table has no alias, the query may call it by its name.
    unaliased = {use.name for use in uses if not use.alias}
    bare, new_bare = {name.rpartition(".")[2] for name in unaliased}, source.lower().rpartition(".")[2]
    mentions = [
        name
        for name in step.query.find_all(exp.Identifier)
        if name.name in {*bare, new_bare}
        and not isinstance(name.parent, exp.Alias)
        and not any(use.start <= name.meta.get("start", -1) < use.end for use in uses)
    ]
    are_plain_qualifiers = all(
        name.name in bare
        and name.arg_key == "table"
        and isinstance(name.parent, exp.Column)
        and not name.parent.db
        for name in mentions
    )
    if not mentions or (renames_qualifiers and are_plain_qualifiers):
        return [(u.start, u.end, source) for u in uses] + [
            (name.meta["start"], name.meta["end"] + 1, source) for name in mentions
        ]
    # With its old name as an alias, everything in the query means what it meant.
    return [
        (u.start, u.end, source if u.alias else f"{source} AS {u.name.rpartition('.')[2]}") for u in uses
    ] + [
        (column.args["db"].meta["start"], column.args["table"].meta["start"], "")
        for column in step.query.find_all(exp.Column)
        if f"{column.db}.{column.table}" in unaliased
    ]


def _repointed_arguments(step: Step, uses: list[Reference], source: str) -> list[Splice]:
    """An argument keeps its name, which the body uses, and gets a default. So must those after it."""
    splices: list[Splice] = []
    for reference in step.references[step.references.index(uses[0]) :]:
        name = source if reference in uses else reference.name
        if step.text[reference.start] not in "'\"":
            splices.append((reference.end, reference.end, f'="{name}"'))
        elif reference in uses:
            splices.append((reference.start, reference.end, f'"{name}"'))
    return splices
