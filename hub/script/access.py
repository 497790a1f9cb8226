"""Commands on grants and secrets."""

from hub.errors import AlreadyExists, Invalid, quoted
from hub.script import entities
from hub.script.context import Context, Rows
from hub.workflows.language.statements import Command

_KINDS = {
    "FABRIC": "fabric",
    "PROJECT": "project",
    "SCHEMA": "schema",
    "SOURCE": "data_source",
    "SECRET": "secret",
}


def change_grant(context: Context, command: Command) -> None:
    """Grants or revokes."""
    principal = f"user:{command['USER']}" if command.get("USER") else f"team:{command['TEAM']}"
    given = {"principal": principal, "entity": _object_of(context, command), "fabric": command.get("ONLY_ON")}
    mutation = f"mutation($input: GrantInput!) {{ {command.action}(input: $input) {{ privilege }} }}"
    for privilege in dict.fromkeys(command.keywords[1 : command.keywords.index("on")]):
        context.ask(mutation, input=given | {"privilege": privilege.upper()})
        verb = "now holds" if command.action == "grant" else "no longer has its grant of"
        where = f" for the fabric {given['fabric']}" if given["fabric"] else ""
        context.say(f"{principal} {verb} {privilege} on {given['entity']}{where}.")


def set_secret(context: Context, command: Command) -> None:
    name = command["SECRET"]
    if entities.is_left_as_it_is(context, command, "Secret", name):
        return
    if not command.says("or replace") and context.find("Secret", name):
        raise AlreadyExists(f"The secret {quoted(name)} exists. Write `or replace`, or `if not exists`.")
    if context.read_secret is None:
        raise Invalid("A secret's value comes from your own machine. Use `weft script` or `weft secret set`.")
    context.change("setSecret", {"name": name, "value": context.read_secret(command)})
    context.say(f"Set the secret {name}.")


def drop_secret(context: Context, command: Command) -> None:
    entities.drop(context, command, "Secret", command["SECRET"])


def list_secrets(context: Context, _: Command) -> Rows:
    return Rows.of("name createdAt", context.each("secrets", "name createdAt"))


def _object_of(context: Context, command: Command) -> str:
    if command.get("JOB"):
        return f"job:{context.job(command)}"
    if command.get("SCHEDULE"):
        return f"schedule:{context.schedule(command)}"
    if command.get("TABLE"):
        # On this fabric, a table may be bound to a dataset of another name.
        table = context.table(command["TABLE"])
        found = context.find("PhysicalDataset", f"{context.fabric}/{table}", "dataset { name }")
        return f"dataset:{found['dataset']['name'] if found and command.says('on table') else table}"
    return next((f"{kind}:{command[slot]}" for slot, kind in _KINDS.items() if command.get(slot)), "hub")
