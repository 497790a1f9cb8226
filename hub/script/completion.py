"""What could be typed next, and whether a text is ready to run."""

import re
from contextlib import suppress

from hub.errors import HubError
from hub.script.context import Context
from hub.workflows.faults import Fault
from hub.workflows.language.matching import Matcher
from hub.workflows.language.parsing import source_of, statements_in
from hub.workflows.language.plain_sql import FIRST_WORDS
from hub.workflows.language.source import Source, Unfinished

_BEFORE_A_TABLE = {"from", "join", "into", "table", "view", "describe", "desc", "overwrite", "update"}
_SQL_WORDS = """
    and as between by case create database distinct else end exists from function group having if in inner
    insert into is join left like limit not null on or order outer overwrite partition replace right select
    table temporary then union using values view when where with
"""
_KINDS = {
    "FABRIC": "FABRIC", "JOB": "JOB", "NESTED": "JOB", "PROJECT": "PROJECT", "SCHEDULE": "SCHEDULE",
    "SCHEMA": "SCHEMA", "SECRET": "SECRET", "SOURCE": "DATA_SOURCE", "TABLE": "PHYSICAL_DATASET",
    "TEAM": "TEAM", "USER": "USER", "WORKFLOW": "WORKFLOW",
}  # fmt: skip
_NAMES = """query($kind: Kind, $start: String) {
    entities(kind: $kind, where: {namePrefix: $start}, first: 200) {
        nodes { name parent { name parent { name } } ... on PhysicalDataset { fabric { name } } } } }"""


def is_complete(text: str) -> bool:
    """It ends with a statement's semicolon, so it can run, or fail."""
    try:
        source = source_of("", text)
        return all(statement.end < len(source.text) for statement in statements_in(source))
    except Unfinished:
        return False
    except Fault:
        # The lines of a nested script must never run by themselves.
        marks = re.findall(r""""{3}|'{3}|\$\w*\$""", text)
        return text.rstrip().endswith(";") and all(marks.count(mark) % 2 == 0 for mark in marks)


def completions(context: Context, text: str) -> tuple[str, list[str]]:
    """The word that the text ends in, and those that it may be the start of."""
    before = re.sub(r"[\w.-]*\Z", "", text[-200:], count=1)
    word = text[-200:][len(before) :]
    source, start = Source("", text[: len(text) - len(word)]), 0
    with suppress(Fault):
        for statement in statements_in(source):
            start = statement.end + 1 if statement.end < len(source.text) else start
    matcher = Matcher(source)
    try:
        matcher.command(start := source.skip(start))
    except Fault:  # Within a text or an object.
        return word, []
    expected = set(matcher.expected) if matcher.furthest == len(source.text) else set()
    if start == len(source.text):
        expected |= {first.lower() for first in FIRST_WORDS}
    elif source.text.split()[-1].lower() in _BEFORE_A_TABLE and not expected:
        expected = {"TABLE"}
    elif not expected or source.text[start:].lower().split() in (["create"], ["drop"]):
        expected |= set(_SQL_WORDS.split())
    found = {symbol.upper() if word.isupper() else symbol for symbol in expected if symbol.islower()}
    with suppress(HubError):
        found |= {name for slot in expected & _KINDS.keys() for name in _names(context, slot, word)}
    return word, sorted(one for one in found if one.lower().startswith(word.lower()))


def _names(context: Context, slot: str, word: str) -> set[str]:
    kind, own = _KINDS[slot], f"{context.engine.schema}."
    if slot == "TABLE":
        nodes = (context.ask(_NAMES, kind=kind, start=start)["nodes"] for start in (word, own + word))
        here = {one["name"] for page in nodes for one in page if one["fabric"]["name"] == context.fabric}
        return here | {name.removeprefix(own) for name in here}
    if slot not in ("JOB", "SCHEDULE"):
        return {one["name"] for one in context.ask(_NAMES, kind=kind, start=word)["nodes"]}
    names = set()
    for one in context.ask(_NAMES, kind=kind, start=word.rpartition(".")[2] if "." in word else "")["nodes"]:
        above = [one["parent"]["parent"]["name"]] * (slot == "SCHEDULE")
        name = ".".join([*above, one["parent"]["name"], one["name"]])
        names |= {name, name.removeprefix(f"{context.project}.")}
    return names
