"""Which paths a repository may hold."""

import re

from hub.errors import Invalid, quoted

LONGEST = 1000
DEEPEST = 32
_LONGEST_PART = 255  # Bytes: what a clone's file system takes.

# `.git` in every spelling that Windows or macOS takes for it.
_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)
_SUBMODULE_LIST = re.compile(r"(\.gitmodules|gitmod~\d|gi7eba~\d)[. ]*(:.*)?", re.IGNORECASE)
_IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def split(path: str) -> tuple[str, ...]:
    parts = tuple(path.split("/"))
    if fault := _fault(path, parts):
        raise Invalid(
            f"The path {quoted(path)} {fault}. Write it from the repository's root, "
            "as in workflows/NAME/steps/STEP.sql."
        )
    return parts


def is_submodule_list(name: str) -> bool:
    return _SUBMODULE_LIST.fullmatch(_IGNORED_BY_MACOS.sub("", name)) is not None


def _fault(path: str, parts: tuple[str, ...]) -> str | None:
    if path.startswith("/") or ".." in parts or re.match(r"[a-zA-Z]:", path):
        return "leaves the repository"
    if "" in parts or "." in parts:
        return "has an empty or '.' part"
    if re.search(r"[\x00-\x1f\x7f\\]", path):
        return "holds a backslash or a control character"
    if any(_GIT_FOLDER.fullmatch(_IGNORED_BY_MACOS.sub("", part)) for part in parts):
        return "leads into Git's own folder"
    if len(path) > LONGEST or len(parts) > DEEPEST or any(len(p.encode()) > _LONGEST_PART for p in parts):
        return f"is over {LONGEST} characters, {DEEPEST} parts, or {_LONGEST_PART} bytes in one part"
    return None
