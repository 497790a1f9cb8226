"""From a script's text to its statements. It raises each fault that the text alone shows."""

import re
import textwrap
from collections.abc import Iterator
from datetime import date
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from hub.errors import quoted
from hub.workflows.faults import Fault
from hub.workflows.jobs import TASK_FILE, kind_of_file
from hub.workflows.language import plain_sql
from hub.workflows.language.documents import DOCUMENTS
from hub.workflows.language.forms import NAMES
from hub.workflows.language.matching import Matcher, Piece
from hub.workflows.language.source import Source
from hub.workflows.language.statements import Command, Sql
from hub.workflows.reading import Load, Reading
from hub.workflows.steps import parse_python

LONGEST_SCRIPT = 2**20
URL_PARAMETER = r"\$\{(\w+)}"
_DEEPEST = 10
CODE_KINDS = ("script", "sql", "python", "scala")
_READING_SLOTS = ("DELIMITER", "ENCODING", "FORMAT")


def parse(path: str, text: str) -> list[Command | Sql]:
    return list(statements_in(source_of(path, text)))


def source_of(path: str, text: str) -> Source:
    source = Source(path, text.removeprefix("\ufeff").replace("\r\n", "\n"))
    if len(text) > LONGEST_SCRIPT:
        raise source.fault(0, f"a script has at most {LONGEST_SCRIPT:,} characters. Split it.")
    if found := re.search("[\0\ud800-\udfff]|\r", source.text):
        raise source.fault(
            found.start(), f"expected text, but found {found[0]!r}. Save it as UTF-8, with LF or CRLF."
        )
    return source


def statements_in(source: Source, at: int = 0) -> Iterator[Command | Sql]:
    line, margin, counted = 1, -1, 0
    while (at := source.skip(at)) < len(source.text):
        if source.text[at] != ";":
            line += source.text.count("\n", counted, at)
            margin, counted = max(margin, source.text.rfind("\n", counted, at)), at
            statement = _statement(source, at, (source.path, line, at - margin))
            yield statement
            at = statement.end
        at += 1


def code_of(kind: str, source: Source, start: int = 0) -> str:
    """A task's code as its job's file holds it, once it is checked."""
    text = source.text[start:]
    if not text.strip():
        raise source.fault(start, "expected the task's code, but it is empty.")
    if kind == "script":
        if source.depth > _DEEPEST:
            raise source.fault(start, f"scripts nest at most {_DEEPEST} deep.")
        list(statements_in(source, start))
    elif kind == "sql":
        return plain_sql.checked_script(source, start)
    elif kind == "python":
        text = textwrap.dedent(text) if re.match(r"\n*[ \t]", text) else text
        try:
            parse_python(source.path, text)
        except Fault as fault:
            opening = source.fault(start, "")
            column = fault.column + (opening.column - 1) * (fault.line == 1)
            raise Fault(source.path, opening.line + fault.line - 1, column, fault.message) from None
    return text


def _statement(source: Source, at: int, place: tuple[str, int, int]) -> Command | Sql:
    matcher = Matcher(source)
    if found := matcher.command(at):
        action, (*pieces, last) = found
        keywords = tuple(piece.symbol for piece in pieces if piece.symbol.islower())
        command = Command(*place, source.text[at : last.at].rstrip(), last.at, action, keywords, {})
        slots = {piece.symbol: piece for piece in pieces if piece.symbol.isupper()}
        is_load = action in ("save_url", "save_files")
        if is_load:
            command.slots["READING"] = _reading(source, command, slots)
        for piece in pieces:
            if piece.symbol.isupper() and not (is_load and piece.symbol == "JSON"):
                command.slots[_slot_name(piece, pieces)] = _value(source, command, piece)
        return command
    tokens, comments, end = plain_sql.read_sql(source, at)
    plain_sql.check(source, tokens, end, matcher)
    text = plain_sql.for_spark(source, slice(at, tokens[-1].end()), comments)
    return Sql(*place, text, end, tuple(token[0].upper() for token in tokens))


def _slot_name(piece: Piece, pieces: list[Piece]) -> str:
    """A grant may name two fabrics."""
    is_limit = piece.symbol == "FABRIC" and pieces[pieces.index(piece) - 2].symbol == "for"
    return "ONLY_ON" if is_limit else piece.symbol


def _value(source: Source, command: Command, piece: Piece) -> Any:
    slot, value, at = piece
    kind = next((kind for kind in CODE_KINDS if command.says(f"{kind} task")), None)
    if slot in NAMES:
        return _name(source, piece)
    if slot == "JSON":
        return _validated(source, DOCUMENTS[command.action], value, at)
    if slot == "CODE":
        inner, start = (Source(source.path, value), 0) if isinstance(value, str) else source.inner(value)
        try:
            return code_of(kind or "", inner, start)
        except Fault as fault:
            # Never Unfinished, since the quotes around it are closed.
            place = source.fault(at, "") if isinstance(value, str) else fault
            raise Fault(source.path, place.line, place.column, fault.message) from None
    if slot == "PATH" and kind and not (re.fullmatch(TASK_FILE, value) and kind_of_file(value) == kind):
        ending = {"script": "weft", "python": "py"}.get(kind, kind)
        raise source.fault(at, f"expected a file of the project, as jobs/NAME.{ending}.")
    if slot == "DATE":
        try:
            return date.fromisoformat(value).isoformat()
        except ValueError:
            raise source.fault(
                at, f"expected a date such as 2031-04-09, but found {quoted(value)}."
            ) from None
    return int(value) if slot == "NUMBER" else value


def _name(source: Source, piece: Piece) -> str:
    what, most = NAMES[piece.symbol]
    if piece.symbol == "USER":
        return ".".join(piece.value)
    parts = [part for given in piece.value for part in re.split("[./]", given)]
    is_hives = piece.symbol in ("SCHEMA", "TABLE")
    fewest, pattern = 1 + (piece.symbol == "SCHEDULE"), r"\w+" if is_hives else r"\w[\w-]*"
    if not (fewest <= len(parts) <= most and all(re.fullmatch(pattern, part, re.ASCII) for part in parts)):
        raise source.fault(piece.at, f"expected {what}, but found {quoted('.'.join(parts))}.")
    return ".".join(parts).lower() if is_hives else "/".join(parts)


def _reading(source: Source, command: Command, slots: dict[str, Piece]) -> Reading:
    given: dict[str, Any] = {}
    if options := slots.get("JSON"):
        given = _validated(source, Reading, options.value, options.at).model_dump(exclude_unset=True)
    for slot, value, at in (slots[slot] for slot in _READING_SLOTS if slot in slots):
        given |= _validated(source, Reading, {slot.lower(): value}, at).model_dump(exclude_unset=True)
    for flag in ("header", "infer schema", "multiline"):
        given |= {flag.replace(" ", "_"): True} if command.says(flag) else {}
    if url := slots.get("URL"):
        _validated(source, Load, {"table": "", "url": re.sub(URL_PARAMETER, "1", url.value)}, url.at)
    return Reading(**given)


def _validated(source: Source, model: type[BaseModel], given: dict[str, Any], at: int) -> Any:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = min(error.errors(), key=lambda one: one["type"] == "missing")
    keys, within, is_object = [], given, source.text[at] == "{"
    for key in (*first["loc"], first.get("ctx", {}).get("key")):
        if isinstance(within, dict) and key in within:
            keys.append(str(key))
            within = within[str(key)]
            at = source.key(str(key), at) or at if is_object else at
    if first["type"] == "missing":
        raise source.fault(at, f'expected the key "{first["loc"][-1]}" in this object.')
    cause = re.sub(r"(?s).*Value error, | \[type=.*", "", first["msg"]).replace("Input should be", "expected")
    if first["type"] == "extra_forbidden":
        cause = f"expected one of the keys {', '.join(map(to_camel, model.model_fields))}"
    elif first["loc"][-1:] == ("bool",):
        cause = "expected a string, number or boolean"
    raise source.fault(at, f"{'.'.join(keys)}: {cause}." if keys else f"{cause}.")
