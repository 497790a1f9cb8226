"""A stream's schema as its files and its table have it.

A tree is Avro's own JSON with each named type written out wherever it is used, and each type as an object.
"""

from typing import Any

import fastavro

Tree = dict[str, Any]

# The default that a field had when the stream first had the field, in a list, which is empty if it had none.
FIRST_DEFAULT = "first"
# Others, such as java-class, make Java's reader load classes.
_TYPE_KEYS = ("type", "name", "logicalType", "precision", "scale", "size", "symbols", "default")
_FIELD_KEYS = ("name", "default", "aliases")
_INNER = ("items", "values")
_SPARK = {"int": "integer", "enum": "string", "bytes": "binary", "fixed": "binary"}


def tree_of(schema: Any) -> Tree:
    """A union is {"type": "union", "choices": [...]}."""
    named: dict[str, Any] = {}

    def grown(node: Any) -> Tree:
        if isinstance(node, list):
            return {"type": "union", "choices": [grown(choice) for choice in node]}
        if isinstance(node, str):
            return grown(named[node]) if node in named else {"type": node}
        tree = {key: node[key] for key in _TYPE_KEYS if key in node}
        if "fields" in node:
            tree["fields"] = [
                {key: one[key] for key in _FIELD_KEYS if key in one} | {"type": grown(one["type"])}
                for one in node["fields"]
            ]
        return tree | {key: grown(node[key]) for key in _INNER if key in node}

    return grown(fastavro.parse_schema(schema, named))


def with_timestamp(tree: Tree, time_field: str) -> Tree:
    """A time that is declared as a plain long or a string is stored as a timestamp."""
    stamp = {"type": "long", "logicalType": "timestamp-micros"}
    fields = [
        {"name": time_field, "type": stamp}
        if one["name"] == time_field and "logicalType" not in one["type"]
        else one
        for one in tree["fields"]
    ]
    return tree | {"fields": fields}


def not_null(tree: Tree) -> Tree:
    return next((choice for choice in tree.get("choices", ()) if choice["type"] != "null"), tree)


def is_nullable(tree: Tree) -> bool:
    return any(choice["type"] == "null" for choice in tree.get("choices", [tree]))


def remembering(tree: Tree, old: Tree | None) -> Tree:
    """With the fields that it once had, and each field's first default.

    So a producer on an older schema loses nothing, and a fact's content hashes as it always did.
    """
    old = not_null(old or {})
    if "choices" in tree:
        return tree | {"choices": [remembering(choice, old) for choice in tree["choices"]]}
    if "fields" not in tree:
        return tree | {key: remembering(tree[key], old.get(key)) for key in _INNER if key in tree}
    earlier, fields = {one["name"]: one for one in old.get("fields", ())}, []
    for one in tree["fields"]:
        before = earlier.pop(one["name"], {FIRST_DEFAULT: [one["default"]] if "default" in one else []})
        kind = remembering(one["type"], before.get("type"))
        fields.append(one | {"type": kind, FIRST_DEFAULT: before[FIRST_DEFAULT]})
    return tree | {"fields": [*fields, *earlier.values()]}


def avro_of(tree: Tree) -> Any:
    declared: dict[str, Tree] = {}

    def written(node: Tree) -> Any:
        if "choices" in node:
            return [written(choice) for choice in node["choices"]]
        if "name" in node:
            name = node["name"]
            while declared.get(name, node) != node:  # A removed field may keep an older form of the type.
                name = f"earlier.{name}"
            if name in declared:
                return name
            declared[name] = node
            node = node | {"name": name} | ({} if "." in name else {"namespace": ""})
        if "fields" in node:
            fields = [
                {key: one[key] for key in _FIELD_KEYS if key in one} | {"type": written(one["type"])}
                for one in node["fields"]
            ]
            return node | {"fields": fields}
        inner = {key: written(node[key]) for key in _INNER if key in node}
        return node | inner if len(node) > 1 else node["type"]

    return written(tree)


def spark_json(tree: Tree) -> Any:
    tree = not_null(tree)
    kind, logical = tree["type"], tree.get("logicalType", "")
    if kind == "record":
        return {"type": "struct", "fields": [spark_field(f["name"], f["type"]) for f in tree["fields"]]}
    if kind == "array":
        return {"type": "array", "elementType": spark_json(tree["items"]), "containsNull": True}
    if kind == "map":
        values = spark_json(tree["values"])
        return {"type": "map", "keyType": "string", "valueType": values, "valueContainsNull": True}
    if logical == "decimal":
        return f"decimal({tree['precision']},{tree.get('scale', 0)})"
    if "timestamp" in logical:
        return "timestamp_ntz" if logical.startswith("local") else "timestamp"
    return "date" if logical == "date" else _SPARK.get(kind, kind)


def spark_field(name: str, tree: Tree) -> dict[str, Any]:
    return {"name": name, "type": spark_json(tree), "nullable": True, "metadata": {}}
