"""Commands on schedules and notification subscriptions."""

from typing import Any

from hub.client.connection import PAGE_INFO
from hub.errors import Forbidden
from hub.script import entities
from hub.script.context import Context, Rows
from hub.workflows.language.statements import Command

_NAMED = "kind name parent { name parent { name } }"
_SCHEDULE = f"""{_NAMED} info {{ description }} nextFireTimes(count: 1) fault
    scheduling {{ cron zone afterJob {{ {_NAMED} }} afterDataset {{ name }} partition fabric {{ name }}
        schemaName parameters runAs {{ name }} isPaused }}"""
_LISTED = "schedule expression timeZone afterJob afterDataset fabric paused next"
_SUBSCRIPTION = f"""id subject {{ {_NAMED} }} trigger lateAfterSeconds channel target fault
    subscriber {{ name }} fabric {{ name }}"""
# Where GraphQL's name for a key differs.
_FIELDS = {"expression": "cron", "timeZone": "zone", "schemaName": "schema", "paused": "isPaused"}


def check_expression(context: Context, command: Command) -> None:
    """The hub holds cron's rules, and can be asked before anything runs."""
    given = command["JSON"] if command.action.endswith("_schedule") and command.get("JSON") else None
    if given and given.expression is not None:
        query = "query($cron: String!, $zone: String!) { fireTimes(expression: $cron, zone: $zone) }"
        context.ask(query, cron=given.expression, zone=given.time_zone or "UTC")


def create_schedule(context: Context, command: Command) -> None:
    job, name = context.job(command), command["JSON"].name
    if entities.is_left_as_it_is(context, command, "Schedule", f"{job}/{name}"):
        return
    given = {"job": job, "name": name, "fabric": context.fabric, "schema": context.engine.schema}
    made = context.change(
        "createSchedule", given | _settings(context, command, job), "id nextFireTimes(count: 1)"
    )
    upcoming = "".join(f" It fires next at {time}." for time in made["nextFireTimes"])
    context.say(f"Created the schedule {job}/{name}.{upcoming}")
    entities.set_labels(context, made["id"], command["JSON"].given())


def alter_schedule(context: Context, command: Command) -> None:
    name = context.schedule(command)
    if not command.get("JSON"):
        mutation = f"mutation($name: String!) {{ {command.keywords[-1]}Schedule(schedule: $name) {{ id }} }}"
        context.ask(mutation, name=name)
    else:
        if settings := _settings(context, command, name):
            mutation = """mutation($name: String!, $input: UpdateScheduleInput!) {
                updateSchedule(schedule: $name, input: $input) { id } }"""
            context.ask(mutation, name=name, input=settings)
        entities.set_labels(context, f"schedule:{name}", command["JSON"].given())
        entities.rename(context, f"schedule:{name}", command["JSON"].name)
    context.say(f"Altered the schedule {name}.")


def drop_schedule(context: Context, command: Command) -> None:
    entities.drop(context, command, "Schedule", context.schedule(command))


def list_schedules(context: Context, command: Command) -> Rows:
    found = context.each(
        "schedules", _SCHEDULE, ("Job", context.job(command)) if command.get("JOB") else None
    )
    return Rows.of(_LISTED, (_flat(one) for one in found if one["scheduling"]))


def describe_schedule(context: Context, command: Command) -> Rows:
    found = context.require("Schedule", name := context.schedule(command), _SCHEDULE)
    if not found["scheduling"]:
        raise Forbidden(f"You lack `read` on the schedule {name}. Ask an admin to grant it.")
    return Rows.of(f"{_LISTED} partition schemaName parameters runAs fault description", [_flat(found)])


def subscribe(context: Context, command: Command) -> None:
    wanted, subject = command["JSON"], _subject(context, command)
    given = {
        "subject": subject,
        "trigger": wanted.trigger,
        "channel": wanted.channel.channel_type,
        "target": wanted.channel.target,
        "fabric": wanted.fabric,
        "lateAfterSeconds": wanted.late_after and round(wanted.late_after),
        "beforeMailIsSetUp": True,
    }
    made = context.change("subscribeToAlerts", given, "id fault")
    context.say(f"Subscription {made['id']} tells you of {wanted.trigger} in {subject}.")
    if made["fault"]:
        context.say(f"Warning: it cannot send anything yet. {made['fault']}")


def unsubscribe(context: Context, command: Command) -> None:
    mutation = "mutation($id: ID!) { unsubscribeFromAlerts(subscription: $id) { id } }"
    context.ask(mutation, id=str(command["NUMBER"]))
    context.say(f"Dropped subscription {command['NUMBER']}.")


def list_subscriptions(context: Context, command: Command) -> Rows:
    query = f"""query($subject: ID, $after: String) {{
        alertSubscriptions(subject: $subject, after: $after) {{
            nodes {{ {_SUBSCRIPTION} }} {PAGE_INFO} }} }}"""
    rows = (
        _with_names(one, "subject", "subscriber", "fabric")
        # A webhook's URL is a secret, and a task's rows go to its log.
        | {"target": None if one["channel"] == "WEBHOOK" else one["target"]}
        for one in context.client.nodes(query, subject=_subject(context, command))
    )
    return Rows.of("id subject trigger lateAfterSeconds fabric subscriber channel target fault", rows)


def _subject(context: Context, command: Command) -> str | None:
    if command.get("SCHEDULE"):
        return context.schedule(command)
    return context.job(command) if command.get("JOB") else None


def _settings(context: Context, command: Command, name: str) -> dict[str, Any]:
    given = command["JSON"].given("name", "description", "context") | command["JSON"].context.given()
    if other := given.get("afterJob"):
        other = other.replace(".", "/")
        given["afterJob"] = other if "/" in other else f"{name.partition('/')[0]}/{other}"
    if dataset := given.get("afterDataset"):
        given["afterDataset"] = context.table(dataset)
    return {_FIELDS.get(key, key): value for key, value in given.items()}


def _flat(schedule: dict[str, Any]) -> dict[str, Any]:
    settings = _with_names(schedule["scheduling"], "afterJob", "afterDataset", "fabric", "runAs")
    return (
        entities.with_labels(schedule)
        | settings
        | {key: settings.get(field) for key, field in _FIELDS.items() if field in settings}
        | {"schedule": _name_of(schedule), "next": next(iter(schedule["nextFireTimes"]), None)}
    )


def _with_names(record: dict[str, Any], *keys: str) -> dict[str, Any]:
    return record | {key: record[key] and _name_of(record[key]) for key in keys}


def _name_of(entity: dict[str, Any]) -> str:
    """As a command takes it."""
    if entity.get("kind") not in ("JOB", "SCHEDULE"):
        return str(entity["name"])
    parent = entity["parent"]
    above = [parent["parent"]["name"]] if entity["kind"] == "SCHEDULE" else []
    return ".".join([*above, parent["name"], entity["name"]])
