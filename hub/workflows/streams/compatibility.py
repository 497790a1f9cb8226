"""Whether a stream's schema may change: each version must read what any other wrote, and mean the same."""

from collections.abc import Iterator, Sequence
from typing import Any

from hub.errors import Invalid
from hub.workflows.streams.avro_schema import NO_DEFAULT, AvroType, FieldProblem, type_of
from hub.workflows.streams.definition import StreamDefinition

Path = tuple[str, ...]


def require_compatible(earlier: Sequence[dict[str, Any]], new: StreamDefinition) -> None:
    """The last of the earlier schemas is the one in force."""
    records = [type_of(schema) for schema in earlier]
    for versions, which in (
        (records[-1:], "its schema"),
        (records, "an earlier schema that it has facts of"),
    ):
        if problem := first_problem(versions, new.record):
            raise Invalid(f"The change to {new.name} is not compatible with {which}: {problem}")


def first_problem(earlier: Sequence[AvroType], new: AvroType) -> FieldProblem | None:
    """Stricter than Avro, which overlooks a logical type, a scale, and a default that rewrites the past."""
    problems = [problem for old in earlier for problem in _problems(old, new, ())]
    defaults = [dict(_defaults(old, ())) for old in earlier]
    for path, default in _defaults(new, ()):
        others = [old[path] for old in defaults if old.get(path, NO_DEFAULT) is not NO_DEFAULT]
        is_relied_on = any(path not in old and (len(path) == 1 or path[:-1] in old) for old in defaults)
        if is_relied_on and any(other != default for other in others):
            reason = "has another default, which would change the facts that were stored without it. Keep it."
            problems.append(FieldProblem(path, reason))
    return problems[0] if problems else None


def _defaults(kind: AvroType, path: Path) -> Iterator[tuple[Path, object]]:
    if kind.element:
        yield from _defaults(kind.element, path)
    for name, field in kind.fields.items():
        yield (*path, name), field.default
        yield from _defaults(field.type, (*path, name))


def _problems(old: AvroType, new: AvroType, path: Path) -> Iterator[FieldProblem]:
    remedy = "Add a field of another name instead." if path else "Keep its name."
    if old.label != new.label:
        yield FieldProblem(
            path, f"was {old.label} and would be {new.label}, so not every version could read it. {remedy}"
        )
    elif old.is_nullable and not new.is_nullable:
        yield FieldProblem(path, f"could be null, so earlier facts could not be read (backward). {remedy}")
    elif new.is_nullable and not old.is_nullable:
        yield FieldProblem(path, f"could not be null, so earlier readers would fail (forward). {remedy}")
    elif old.element and new.element:
        yield from _problems(old.element, new.element, path)
    elif lost := [symbol for symbol in old.symbols if symbol not in new.symbols]:
        yield FieldProblem(
            path, f"would lose the symbol {lost[0]}, which facts may hold (backward). Keep it."
        )
    elif (
        added := [symbol for symbol in new.symbols if symbol not in old.symbols]
    ) and not old.has_default_symbol:
        yield FieldProblem(
            path,
            f"would gain the symbol {added[0]}, but the enum had no default for it (forward). {remedy}",
        )
    else:
        yield from _in_fields(old, new, path)


def _in_fields(old: AvroType, new: AvroType, path: Path) -> Iterator[FieldProblem]:
    spelled = {name.lower(): name for name in old.fields}
    for name, field in new.fields.items():
        here = (*path, name)
        if name in old.fields:
            yield from _problems(old.fields[name].type, field.type, here)
        elif was := next(filter(None, (spelled.get(one.lower()) for one in (name, *field.aliases))), None):
            yield FieldProblem(
                here, f"was named {was}, and earlier readers would miss it (forward). Keep that."
            )
        elif field.default is NO_DEFAULT:
            yield FieldProblem(
                here, "is new and has no default, so earlier facts could not be read (backward). Give it one."
            )
    for name, field in old.fields.items():
        if name not in new.fields and field.default is NO_DEFAULT:
            yield FieldProblem(
                (*path, name), "had no default, so earlier readers would fail without it (forward). Keep it."
            )
