"""A script's text, and the pieces that its commands are made of."""

import json
import re
from dataclasses import dataclass
from typing import Any

from hub.errors import quoted
from hub.workflows.faults import Fault
from hub.workflows.json_objects import without_repeats

_GAP = re.compile(r"(?:\s+|(?://|--)[^\n]*)*+")
_WORD = re.compile(r"\w+|\S")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_OPENING = re.compile(r"""("{3}|'{3}|\$\w*\$)\n?""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "'": "'", "/": "/"}
_PART = r"""(?:\w+(?:[-@+]\w+)*+|`[^`\n]+`|"[^"\n]+"|'[^'\n]+')"""
_NAME = re.compile(rf"{_PART}(?:[./]{_PART})*+")


class Unfinished(Fault):
    """More text could make it whole."""


@dataclass(frozen=True)
class Source:
    """Each reader takes an offset, and gives a value with the offset after it, or None."""

    path: str
    # Of a nested script, that of the whole file up to where the nested one ends.
    text: str
    depth: int = 0

    def inner(self, span: slice) -> tuple["Source", int]:
        """A nested script, and where it starts."""
        return Source(self.path, self.text[: span.stop], self.depth + 1), span.start

    def fault(self, at: int, message: str, kind: type[Fault] = Fault) -> Fault:
        return kind.at(self.path, self.text, at, message)

    def unexpected(self, at: int, expected: str, advice: str = "") -> Fault:
        if at >= len(self.text):
            return self.fault(
                len(self.text.rstrip()), f"expected {expected}, but the script ends.", Unfinished
            )
        return self.fault(at, f"expected {expected}, but found {quoted(self.word(at))}.{advice}")

    def word(self, at: int) -> str:
        found = _WORD.match(self.text, at)
        return found[0] if found else ""

    def skip(self, at: int) -> int:
        """Past spaces and comments. As in Spark, /* */ nests."""
        while True:
            gap = _GAP.match(self.text, at)
            start = at = gap.end() if gap else at
            depth = 0
            while depth or (at == start and self.text.startswith("/*", at)):
                if not (edge := _COMMENT_EDGE.search(self.text, at)):
                    raise self.fault(start, "expected */ to close this comment.", Unfinished)
                depth, at = depth + (1 if edge[0] == "/*" else -1), edge.end()
            if at == start:
                return at

    def name(self, at: int) -> tuple[tuple[str, ...], int] | None:
        found = _NAME.match(self.text, at)
        if not found:
            return None
        parts = re.findall(_PART, found[0])
        return tuple(part[1:-1] if part[0] in "`\"'" else part for part in parts), found.end()

    def string(self, at: int) -> tuple[str, int] | None:
        def unescaped(escape: re.Match[str]) -> str:
            if len(escape[1]) > 1 and not 0xD800 <= (code := int(escape[1][1:], 16)) < 0xE000:
                return chr(code)
            if escape[1] not in _ESCAPES:
                raise self.fault(at + 1 + escape.start(), r"expected \n, \r, \t, \\, \", \' or \uXXXX.")
            return _ESCAPES[escape[1]]

        if found := _STRING.match(self.text, at):
            return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescaped, found[0][1:-1]), found.end()
        if self.text.startswith(('"', "'"), at):
            raise self.fault(at, f"expected {self.text[at]} to close this text on its line.")
        return None

    def block(self, at: int) -> tuple[slice, int] | None:
        """Where a text without escapes lies. A line break after its opening is no part of it."""
        if not (opening := _OPENING.match(self.text, at)):
            return None
        mark = opening[1]
        # Of more than three quotes, the last three close it.
        closing = re.escape(mark) + ("" if mark[0] == "$" else f"(?!{mark[0]})")
        if not (found := re.compile(closing).search(self.text, opening.end())):
            raise self.fault(at, f"expected {mark} to close this text.", Unfinished)
        return slice(opening.end(), found.start()), found.end()

    def document(self, at: int) -> tuple[dict[str, Any], int] | None:
        """A JSON object, which may hold comments."""
        if not self.text.startswith("{", at):
            return None
        pieces, depth, end = [], 0, at
        while (depth or end == at) and (start := self.skip(end)) < len(self.text):
            string = _STRING.match(self.text, start)
            piece = string[0] if string else self.text[start]
            pieces.append(" " * (start - end) + piece)
            depth, end = depth + (piece == "{") - (piece == "}"), start + len(piece)
            if piece == ";":
                break
        else:
            if depth:
                raise self.fault(at, "expected } to close this object.", Unfinished)
        try:
            document = json.loads("".join(pieces), object_pairs_hook=without_repeats)
            json.dumps(document, allow_nan=False, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            cause = error.msg.replace("Expecting", "expected").removesuffix(" at").removesuffix(" starting")
            raise self.fault(at + error.pos, f"this is not JSON: {cause}.") from None
        except (ValueError, RecursionError) as error:
            raise self.fault(at, f"this is not JSON: {error}.") from None
        return document, end

    def key(self, key: str, at: int) -> int | None:
        """Where an object that is known to have that key spells it."""
        found = re.compile(rf'"{re.escape(key)}"\s*:').search(self.text, at)
        return found.start() if found else None
