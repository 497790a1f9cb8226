"""A process that applies users' JSON Schemas: a line of JSON in, a line of JSON out.

A schema can take for ever in many ways: a regular expression, references that multiply, `uniqueItems`.
One timer stops them all, and the hub's own process goes on serving meanwhile.
"""

import json
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.exceptions import ValidationError, best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

_LONGEST_MESSAGE = 300


class _OutOfTime(BaseException):
    """Not an Exception, so that no handler in a library can swallow it."""


def _validator_class(schema: Any) -> Any:
    return validators.validator_for(schema, default=Draft202012Validator)


def _check_schema(schema: Any) -> str | None:
    if not isinstance(schema, dict | bool):
        return "it is not a JSON object"
    try:
        _validator_class(schema).check_schema(schema)
    except SchemaError as error:
        return _explain(error)
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    pending = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        for keyword in ("$ref", "$dynamicRef") if isinstance(resource.contents, dict) else ():
            if keyword in resource.contents:
                resolver.lookup(resource.contents[keyword])
        pending += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]
    _check_document(schema, None)  # Raises if it cannot be applied at all.
    return None


def _check_document(schema: Any, document: Any) -> str | None:
    kind = _validator_class(schema)
    # With an empty registry, no reference is ever fetched.
    validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
    error = best_match(validator.iter_errors(document))
    return None if error is None else _explain(error)


def _explain(error: ValidationError | SchemaError) -> str:
    half = _LONGEST_MESSAGE // 2
    text = f"at {error.json_path}, {error.message}"
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:half]}...{text[-half:]}"


def _timed(check: Callable[[], str | None], seconds: float) -> dict[str, Any]:
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            return {"fault": check()}
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (_OutOfTime, MemoryError):
        return {"out_of_time": True}
    except Unresolvable as error:
        return {"fault": f"the reference {error.ref[:100]!r} leads to nothing inside the schema"}
    except RecursionError:
        return {"fault": "the schema refers to itself without end"}
    except Exception as error:  # A schema that passed its own check can still break the library.
        return {"fault": f"the schema cannot be applied: {str(error)[:_LONGEST_MESSAGE]}"}


def _interrupt(*_: object) -> None:
    raise _OutOfTime


def main() -> None:
    signal.signal(signal.SIGPROF, _interrupt)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "documents" in request:
            checks: list[Callable[[], str | None]] = [
                partial(_check_document, request["schema"], one) for one in request["documents"]
            ]
        else:
            checks = [partial(_check_schema, request["schema"])]
        answers = []
        for check in checks:
            answers.append(_timed(check, request["seconds"]))
            if answers[-1].get("out_of_time"):
                break
        print(json.dumps(answers), flush=True)


if __name__ == "__main__":
    main()
