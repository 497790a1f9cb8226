"""`weft secret` and `weft outbound`."""

import sys
from typing import Annotated

import typer

from hub.cli.api import ask, group, look_up, read_text
from hub.cli.entities import entity_group
from hub.cli.output import AsJson, show_record, show_rows
from hub.errors import NotFound

Url = Annotated[str, typer.Argument(help="SCHEME://HOST[:PORT][/PATH]")]

secret = entity_group(
    "secret", "Passwords and keys, encrypted and write-only.", "info { description }", "info { description }"
)
outbound = group("outbound", "Where the hub may send requests of its own.")


@secret.command("set")
def set_secret(name: str, as_json: AsJson = False) -> None:
    """Set a secret from a prompt or standard input, less one final line break. Arguments are not private."""
    value = typer.prompt("Value", hide_input=True, err=True) if sys.stdin.isatty() else read_text("-")
    given = {"name": name, "value": value.removesuffix("\n").removesuffix("\r")}
    show_record(
        ask("mutation($input: SetSecretInput!) { setSecret(input: $input) { name id } }", input=given),
        as_json,
    )


@outbound.command("list")
def list_rules(as_json: AsJson = False) -> None:
    """List the allowed URLs."""
    _show(_rules()[1], as_json)


@outbound.command()
def allow(url: Url, as_json: AsJson = False) -> None:
    """Allow a URL and the paths beneath it."""
    version, rules = _rules()
    _store([*rules, url], version, as_json)


@outbound.command()
def remove(url: Url, as_json: AsJson = False) -> None:
    """Take a URL off the list."""
    from hub.outbound.allow_list import normalize_rule

    url, (version, rules) = normalize_rule(url), _rules()
    if url not in rules:
        raise NotFound("That URL is not on the list. See `weft outbound list`.")
    _store([rule for rule in rules if rule != url], version, as_json)


def _rules() -> tuple[int, list[str]]:
    stored = look_up("hub", 'aspect(name: "outbound") { version document }')["aspect"]
    return (stored["version"], stored["document"]["allowed"]) if stored else (0, [])


def _store(rules: list[str], version: int, as_json: bool) -> None:
    mutation = """mutation($rules: [String!]!, $version: Int) {
        setOutbound(entity: "hub", input: {allowed: $rules}, expectedVersion: $version) { allowed } }"""
    _show(ask(mutation, rules=rules, version=version)["allowed"], as_json)


def _show(rules: list[str], as_json: bool) -> None:
    show_rows([{"allowed": rule} for rule in rules], as_json)
