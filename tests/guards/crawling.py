"""Asks every field of every object that a caller can get to, from the root and from one entity of each kind."""

from collections import deque

from graphql import get_named_type, is_leaf_type

from tests.guards.graphql_calls import SCHEMA, glance, is_empty, is_entity, is_page


def crawl(api, calls, entities):
    """Yields (type, field, its values that are not empty, the whole reply)."""
    pending, seen = deque([((), SCHEMA.query_type)]), set()

    def visit(key, path, type_name):
        if key not in seen:
            seen.add(key)
            pending.append(((*path, f"... on {type_name}"), SCHEMA.type_map[type_name]))

    for entity in entities:
        path = f'it: entity(id: "{entity}", includeDeleted: true)'
        if found := (api.post(f"{{ {path} {{ __typename }} }}")["data"] or {}).get("it"):
            visit(entity, [path], found["__typename"])
            seen.add(found["__typename"])
    while pending:
        path, owner = pending.popleft()
        for name, values, reply in _ask_all(api, calls, path, owner):
            yield owner, name, values, reply
            kind, step = get_named_type(owner.fields[name].type), [*path, f"it: {calls.of(owner, name)}"]
            if is_page(kind):
                if values:
                    visit(kind.name, step, kind.name)
                values, step = [node for page in values for node in page["nodes"]], [*step, "it: nodes"]
                kind = get_named_type(kind.fields["nodes"].type)
            for value in [] if is_leaf_type(kind) else values:
                type_name = value["__typename"]
                visit(type_name if is_entity(kind) else (name, type_name), step, type_name)


def _ask_all(api, calls, path, owner):
    """A refused field may null its parent, so the rest are asked again without it."""
    names = list(owner.fields)
    while names:
        asked = names if path else names[:1]
        selection = " ".join(f"{calls.of(owner, name)} {glance(owner.fields[name])}" for name in asked)
        query = "{ " + "".join(f"{step} {{ " for step in path) + selection + " }" * (len(path) + 1)
        reply = api.post(query)
        depth = sum(step.startswith("it:") for step in path)
        errors = reply.get("errors", [])
        assert all("path" in error for error in errors), (query, errors)
        refused = {[key for key in error["path"] if isinstance(key, str)][depth] for error in errors}
        objects = _flat(reply["data"])
        for _ in range(depth):
            objects = [inner for one in objects for inner in _flat(one.get("it"))]
        done = refused or set(asked)
        for name in sorted(done):
            yield name, [v for one in objects for v in _flat(one.get(name)) if not is_empty(v)], reply
        names = [name for name in names if name not in done]


def _flat(value):
    return [] if value is None else value if isinstance(value, list) else [value]
