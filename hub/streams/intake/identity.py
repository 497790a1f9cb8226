"""The hash by which a fact is known. Stored hashes depend on every detail here, so none may change."""

from collections.abc import Callable, Iterable
from hashlib import blake2b
from operator import itemgetter
from typing import Any

from hub.streams.intake import values
from hub.streams.intake.validating import Shape
from hub.workflows.streams.stored_schema import FIRST_DEFAULT, Tree, not_null

ID_BYTES = 16

Form = Callable[[Any], Any]


def hasher(shape: Shape, salt: bytes) -> Callable[[Iterable[Any]], bytes]:
    """It gives the ids of normalized facts, one after another."""
    form = itemgetter(shape.id_field) if shape.id_field else _form_of(shape.tree)
    assert form
    fresh = blake2b(digest_size=ID_BYTES, salt=salt).copy

    def ids(facts: Iterable[Any]) -> bytes:
        found = []
        for text in map(ascii, map(form, facts)):
            state = fresh()
            state.update(text.encode())
            found.append(state.digest())
        return b"".join(found)

    return ids


def _form_of(tree: Tree) -> Form | None:
    """What gives a value its one form, with keys in order. None where it has that already."""
    tree = not_null(tree)
    if tree["type"] == "record":
        return _record_form(tree)
    if tree["type"] == "map":
        item = _form_of(tree["values"]) or _same
        return lambda value: value and [(key, item(value[key])) for key in sorted(value)]
    if tree["type"] == "array" and (element := _form_of(tree["items"])):
        return lambda value: value and list(map(element, value))
    return None


def _record_form(tree: Tree) -> Form:
    """A field at its first default is left out, as it was before the schema had it."""
    plain, others = [], []
    for one in sorted(tree["fields"], key=itemgetter("name")):
        form = _form_of(one["type"])
        if form or one[FIRST_DEFAULT]:
            form = form or _same
            left_out = [form(values.of_default(one["type"], default)) for default in one[FIRST_DEFAULT]]
            others.append((one["name"], form, left_out))
        else:
            plain.append(one["name"])
    plain_values = itemgetter(*plain) if plain else lambda _: ()

    def formed(record: Any) -> Any:
        if record is None:
            return None
        found = [plain_values(record)]
        for name, form, left_out in others:
            if (value := form(record[name])) not in left_out:
                found += name, value
        return found

    return formed


def _same(value: Any) -> Any:
    return value
