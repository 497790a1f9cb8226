"""Makes a step read something else, by changing only the names concerned."""

from sqlglot import exp

from hub.errors import Conflict
from hub.workflows.steps import Reference, Step

# Where a piece of text starts and ends, and what takes its place.
Splice = tuple[int, int, str]


def repointed(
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
