"""Commands on schemas and projects. Spark's own SQL drops and describes a schema."""

from hub.errors import Forbidden, NotFound, quoted
from hub.script import entities
from hub.script.context import Context, Rows
from hub.script.entities import LABELS, set_labels, with_labels
from hub.workflows.language.statements import Command


def schemas_of(context: Context) -> list[str]:
    return list(context.ask("query($fabric: String!) { databases(fabric: $fabric) }", fabric=context.fabric))


def use_schema(context: Context, command: Command) -> None:
    if command["SCHEMA"] not in schemas_of(context):
        raise NotFound(
            f"The fabric {context.fabric} has no schema {quoted(command['SCHEMA'])} that you may see. "
            "`list schemas` shows those that it has."
        )
    context.engine.use(command["SCHEMA"])


def create_schema(context: Context, command: Command) -> None:
    given = command["JSON"].given()
    name = given["name"].lower()
    if command.says("if not exists") and name in schemas_of(context):
        context.say(f"{name} exists, and is left as it is.")
        return
    database = {"fabric": context.fabric, "name": name, "comment": given.get("description")}
    schema = context.change("createDatabase", database)
    context.say(f"Created the schema {name} on {context.fabric}.")
    try:
        set_labels(context, schema["id"], given)
    except Forbidden:
        if given.get("tags") or given.get("owners"):
            raise
        context.say("Your rights end at this fabric, so the description is kept as its database's comment.")


def alter_schema(context: Context, command: Command) -> None:
    set_labels(context, context.require("Schema", command["SCHEMA"])["id"], command["JSON"].given())
    context.say(f"Altered the schema {command['SCHEMA']}.")


def list_schemas(context: Context, _: Command) -> Rows:
    described = {one["name"]: with_labels(one) for one in context.each("schemas", f"name {LABELS}")}
    found = (described.get(name, with_labels({"name": name})) for name in schemas_of(context))
    return Rows.of("name tags owners description", found)


def use_project(context: Context, command: Command) -> None:
    context.project = context.require("Project", command["PROJECT"])["name"]


def create_project(context: Context, command: Command) -> None:
    given = command["JSON"].given()
    if not entities.is_left_as_it_is(context, command, "Project", given["name"]):
        project = context.change("createProject", {"name": given["name"]})
        context.say(f"Created the project {given['name']}.")
        set_labels(context, project["id"], given)


def alter_project(context: Context, command: Command) -> None:
    given, project = command["JSON"].given(), context.require("Project", command["PROJECT"])
    entities.rename(context, project["id"], given.get("name"))
    if context.project == project["name"]:
        context.project = given.get("name") or context.project
    set_labels(context, project["id"], given)
    context.say(f"Altered the project {project['name']}.")


def drop_project(context: Context, command: Command) -> None:
    entities.drop(context, command, "Project", command["PROJECT"])
    if (context.project or "").lower() == command["PROJECT"].lower():
        context.project = None


def list_projects(context: Context, _: Command) -> Rows:
    return Rows.of(
        "name tags owners description", map(with_labels, context.each("projects", f"name {LABELS}"))
    )


def describe_project(context: Context, command: Command) -> Rows:
    name = command["PROJECT"]
    found = with_labels(context.require("Project", name, f"cloneUrl defaultBranch commit {{ id }} {LABELS}"))
    found["commit"] = found["commit"] and found["commit"]["id"]
    for plural in ("jobs", "workflows"):
        found[plural] = [one["name"] for one in context.each(plural, "name", ("Project", name))]
    return Rows.of("name cloneUrl defaultBranch commit jobs workflows tags owners description", [found])
