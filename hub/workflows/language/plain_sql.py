"""The Spark SQL between commands: where a statement ends, and the faults that no Spark would let pass."""

import re

from hub.runtime.statements import end_of, has_label, tokens_of
from hub.workflows.language.matching import Matcher
from hub.workflows.language.source import Source, Unfinished

# With those of the usual extensions: Delta, Iceberg and Hudi.
FIRST_WORDS = frozenset({
    "(", "ADD", "ALTER", "ANALYZE", "BEGIN", "CACHE", "CALL", "CLEAR", "CLOSE", "COMMENT", "COMMIT",
    "CONVERT", "COPY", "CREATE", "DECLARE", "DELETE", "DESC", "DESCRIBE", "DROP", "EXECUTE", "EXPLAIN",
    "FETCH", "FROM", "FSCK", "GENERATE", "INSERT", "LIST", "LOAD", "MAP", "MERGE", "MSCK", "OPEN",
    "OPTIMIZE", "REDUCE", "REFRESH", "REORG", "REPAIR", "REPLACE", "RESET", "RESTORE", "ROLLBACK", "RUN",
    "SCHEDULE", "SELECT", "SET", "SHOW", "START", "TABLE", "TRUNCATE", "UNCACHE", "UPDATE", "USE", "VACUUM",
    "VALUES", "WITH",
})  # fmt: skip
DATABASE_WORDS = ("DATABASE", "NAMESPACE", "SCHEMA")
_NOUNS = {
    *DATABASE_WORDS, "BLOOMFILTER", "CATALOG", "EXTERNAL", "FLOW", "FUNCTION", "GLOBAL", "INDEX",
    "MATERIALIZED", "METRIC", "OR", "PROCEDURE", "STREAMING", "TABLE", "TEMP", "TEMPORARY", "VAR",
    "VARIABLE", "VIEW",
}  # fmt: skip
_RESOURCES = {"ARCHIVE", "ARCHIVES", "FILE", "FILES", "JAR", "JARS"}
_SECOND_WORDS = {
    "ALTER": _NOUNS,
    "CREATE": _NOUNS,
    "DROP": _NOUNS,
    "LIST": _RESOURCES,
    "EXECUTE": {"IMMEDIATE"},
    **{verb: {"CLUSTERING", "COMPACTION"} for verb in ("RUN", "SCHEDULE")},
}
_LISTED = {"DATA", "JOBS", "PROJECTS", "SCHEDULES", "SECRETS"}
# Whatever follows these is taken as it is.
_FREE_TEXT = {"ADD", "LIST", "REFRESH", "RESET", "SET"}
_CLOSERS = {"(": ")", "[": "]"}
_OPENS = re.compile(r"""[rR]?['"]|`|\$\$|/\*""")
_CLOSED = re.compile(
    r"""[rR]'[^']*' | [rR]"[^"]*" | `[^`]*` | \$\$.*\$\$ | '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" """,
    re.VERBOSE | re.DOTALL,
)
_SLASHES = re.compile(r"""(?<![^\s;,"'])//([^\n]*)""")

Token = re.Match[str]


def read_sql(source: Source, start: int) -> tuple[list[Token], list[Token], int]:
    """A statement's tokens, its // comments, and the offset of its semicolon or of the script's end."""
    tokens: list[Token] = []
    words: list[str] = []
    comments: list[Token] = []
    stream, looked_at = tokens_of(source.text, start), 0
    while token := next(stream, None):
        if comment := _SLASHES.match(source.text, token.start()):
            comments.append(comment)
            stream = tokens_of(source.text, comment.end())
            continue
        tokens.append(token)
        words.append(token[0].upper())
        # A long block is not gone through again at each of its semicolons.
        if token[0] == ";" and len(words) > 2 * looked_at and end_of(words, 0) < (looked_at := len(words)):
            break
    if (count := end_of([*words, ";"], 0)) < len(words):
        end = tokens[count].start()
        return tokens[:count], [comment for comment in comments if comment.start() < end], end
    if tokens and _OPENS.match(tokens[-1][0]) and not _CLOSED.fullmatch(tokens[-1][0]):
        raise source.fault(tokens[-1].start(), "expected this quote or comment to be closed.", Unfinished)
    if count > len(words):
        raise source.fault(start, "expected END to close this block.", Unfinished)
    return tokens, comments, len(source.text)


def for_spark(source: Source, span: slice, comments: list[Token]) -> str:
    """With // as --, so that each character keeps its place."""
    pieces, at = [], span.start
    for comment in comments:
        if comment.start() < span.stop:
            # After a backslash, Spark's comment would go on in the next line.
            pieces += [source.text[at : comment.start()], "--", re.sub(r"\\$", " ", comment[1])]
            at = comment.end()
    return "".join([*pieces, source.text[at : span.stop]])


def checked_script(source: Source, start: int) -> str:
    """Of SQL alone, for a SQL task."""
    at, comments = start, list[Token]()
    while at < len(source.text):
        tokens, more, end = read_sql(source, at)
        if tokens:
            check(source, tokens, end, None)
        at, comments = end + 1, comments + more
    return for_spark(source, slice(start, len(source.text)), comments)


def check(source: Source, tokens: list[Token], end: int, tried: Matcher | None) -> None:
    """`tried` has failed to read it as a command. It is None where there are no commands."""
    words = [token[0].upper() for token in tokens] + [""]
    places = [token.start() for token in tokens] + [end]
    if has_label(words, 0):
        words, places = words[2:], places[2:]
    for known, word, at in zip((FIRST_WORDS, _SECOND_WORDS.get(words[0])), words, places, strict=False):
        if known and word not in known:
            if tried and tried.furthest >= at:
                raise tried.fault(*known if tried.furthest == at else ())
            raise source.unexpected(at, "Spark SQL")
    if words[0] in _FREE_TEXT:
        return
    if tried:
        if words[0] not in ("BEGIN", "EXPLAIN"):
            _check_no_command_follows(source, places[1:-1])
        if tried.furthest > places[1] and _is_a_broken_command(words, tried):
            raise tried.fault()
        if words[0] == "SHOW" and words[1] in _LISTED and words[2] != "FUNCTIONS":
            raise source.unexpected(places[1], "Spark SQL", " Did you mean 'list' for 'show'?")
    _check_brackets(source, words, places)
    if words[0] == "USE" and len(words) == 4 and words[1] not in (*DATABASE_WORDS, "CATALOG"):
        raise tried.fault() if tried else source.unexpected(places[2], "';'")
    if words[0] == "DROP" and words[1] in DATABASE_WORDS and words[-3:-1] == ["WITH", "DELETE"]:
        raise source.unexpected(places[-3], "CASCADE, RESTRICT or ';'")


def _is_a_broken_command(words: list[str], tried: Matcher) -> bool:
    """It begins like a command, and what stops that would stop Spark too."""
    found = tried.source.word(tried.furthest).upper()
    if words[:2] == ["DROP", "TABLE"]:
        is_in_the_name = bool(tried.expected & {"with", "TABLE"}) and not found.isalnum()
        return not is_in_the_name and found != "PURGE"
    if words[0] == "DESCRIBE":  # Two words are a table and its column.
        return len(words) > 4 and all(map(str.isalnum, words[2:4])) and not {"AS", "PARTITION"} & {*words}
    return "{" in words or (words[0] == "USE" and found.isalnum())


def _check_no_command_follows(source: Source, places: list[int]) -> None:
    for at in places:
        is_first_in_line = source.text[max(at - 100, 0) : at].rstrip(" \t").endswith("\n")
        # Two words could be a table and its alias.
        if is_first_in_line and (found := Matcher(source).command(at)) and len(found[1]) > 3:
            raise source.unexpected(at, "';' before this command")


def _check_brackets(source: Source, words: list[str], places: list[int]) -> None:
    awaited: list[str] = []
    for word, at in zip(words, places, strict=True):
        if word in _CLOSERS:
            awaited.append(_CLOSERS[word])
        elif awaited and word == awaited[-1]:
            awaited.pop()
        elif word in (")", "]", "{", "}") or (awaited and word in (";", "")):
            raise source.unexpected(at, f"'{awaited[-1]}'" if awaited else "';' or more Spark SQL")
