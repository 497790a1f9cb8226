"""What commands do alike to entities of every kind."""

from typing import Any

from hub.script.context import Context
from hub.workflows.language.statements import Command

LABELS = "info { description } tags { names } ownership { owners { name } }"
LABEL_KEYS = ("description", "tags", "owners")


def set_labels(context: Context, reference: str, given: dict[str, Any]) -> None:
    """Those of its description, tags and owners that are given."""
    changes = {
        "description": ("Info", {"description": given.get("description")}),
        "tags": ("Tags", {"names": given.get("tags") or []}),
        "owners": ("Ownership", {"owners": given.get("owners") or []}),
    }
    for aspect, fields in (changes[key] for key in LABEL_KEYS if key in given):
        mutation = f"""mutation($id: ID!, $input: {aspect}Input!) {{
            set{aspect}(entity: $id, input: $input) {{ __typename }} }}"""
        context.ask(mutation, id=reference, input=fields)


def with_labels(found: dict[str, Any]) -> dict[str, Any]:
    return found | {
        "description": (found.get("info") or {}).get("description"),
        "tags": (found.get("tags") or {}).get("names", []),
        "owners": [owner["name"] for owner in (found.get("ownership") or {}).get("owners", [])],
    }


def rename(context: Context, reference: str, name: str | None) -> None:
    if name:
        mutation = "mutation($id: ID!, $name: String!) { renameEntity(entity: $id, name: $name) { id } }"
        context.ask(mutation, id=reference, name=name)


def is_left_as_it_is(context: Context, command: Command, kind: str, name: str) -> bool:
    """Whether `if exists` or `if not exists` leaves nothing to do."""
    if command.says("if not exists") and context.find(kind, name):
        context.say(f"{name} exists, and is left as it is.")
        return True
    if command.says("if exists") and not context.find(kind, name):
        context.say(f"There is no {name} to drop.")
        return True
    return False


def drop(context: Context, command: Command, kind: str, name: str) -> None:
    if not is_left_as_it_is(context, command, kind, name):
        found = context.require(kind, name)
        context.ask("mutation($id: ID!) { deleteEntity(entity: $id) { id } }", id=found["id"])
        context.say(f"Dropped {name}.")
