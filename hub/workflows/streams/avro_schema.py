"""A stream's Avro schema as a tree of types. Only what every Spark reads in the same way is let in."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

import fastavro
from fastavro.schema import SchemaParseException

from hub.workflows.faults import Fault
from hub.workflows.json_objects import without_repeats

NO_DEFAULT = object()

_MOST_FIELDS = 2000
_DEEPEST = 20
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PLAIN = {
    "boolean": "boolean",
    "int": "int",
    "long": "bigint",
    "float": "float",
    "double": "double",
    "string": "string",
    "bytes": "binary",
    "fixed": "binary",
    "enum": "string",
}
_LOGICAL = {
    ("int", "date"): "date",
    ("long", "timestamp-millis"): "timestamp",
    ("long", "timestamp-micros"): "timestamp",
    ("long", "local-timestamp-millis"): "timestamp_ntz",
    ("long", "local-timestamp-micros"): "timestamp_ntz",
    ("string", "uuid"): "string",
}


@dataclass(frozen=True)
class Field:
    type: "AvroType"
    default: Any = NO_DEFAULT
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class AvroType:
    # As a message names it, with all that decides what its bytes mean: `long (timestamp-millis)`.
    label: str
    spark: str
    is_nullable: bool = False
    fields: dict[str, Field] = field(default_factory=dict)
    # Of an array or a map.
    element: "AvroType | None" = None
    symbols: tuple[str, ...] = ()
    has_default_symbol: bool = False
    # With those within it, each time that a named type is used.
    field_count: int = 0


@dataclass(eq=False)
class FieldProblem(Exception):
    path: tuple[str, ...]
    reason: str

    def __str__(self) -> str:
        return f"the field {'.'.join(self.path)} {self.reason}" if self.path else f"the schema {self.reason}"

    def fault(self, path: str, text: str) -> Fault:
        """JSON's parser keeps no positions, so each name is looked for after the one before."""
        offset = 0
        for name in self.path:
            if found := re.compile(rf'"name"\s*:\s*"{re.escape(name)}"').search(text, offset):
                offset = found.start()
        return Fault.at(path, text, offset, str(self))


def parse_schema(path: str, text: str) -> dict[str, Any]:
    try:
        schema = json.loads(text, object_pairs_hook=without_repeats)
        if not isinstance(schema, dict) or schema.get("type") != "record":
            raise FieldProblem((), 'is no record. Write {"type": "record", "name": ..., "fields": [...]}.')
        type_of(schema)
        fastavro.parse_schema(schema)
    except json.JSONDecodeError as error:
        raise Fault(path, error.lineno, error.colno, f"this is not JSON: {error.msg}.") from None
    except FieldProblem as problem:
        raise problem.fault(path, text) from None
    except KeyError as error:
        raise Fault(path, 1, 1, f"this is no Avro schema: a type or field lacks {error}.") from None
    except (
        SchemaParseException,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise Fault(path, 1, 1, f"this is no Avro schema: {error}.") from None
    return schema


def type_of(schema: dict[str, Any]) -> AvroType:
    return _Reader().read(schema, (), "")


class _Reader:
    def __init__(self) -> None:
        # None while a record's own fields are being read.
        self._named: dict[str, AvroType | None] = {}

    def read(self, node: Any, path: tuple[str, ...], space: str) -> AvroType:
        if isinstance(node, list):
            choices = [choice for choice in node if choice not in ("null", {"type": "null"})]
            if len(choices) != 1:
                raise FieldProblem(
                    path, "is a union that no column can hold. Use one type, or null and one type."
                )
            return replace(self.read(choices[0], path, space), is_nullable=len(node) > 1)
        node = node if isinstance(node, dict) else {"type": node}
        kind = node["type"]
        if kind in ("array", "map"):
            element = self.read(node["items" if kind == "array" else "values"], path, space)
            spark = f"array<{element.spark}>" if kind == "array" else f"map<string,{element.spark}>"
            return AvroType(kind, spark, element=element, field_count=element.field_count)
        if kind in ("record", "enum", "fixed"):
            name = _full_name(node["name"], node.get("namespace", space))
            self._named[name] = None
            found = self._record(node, path, name) if kind == "record" else _simple(node, path)
            self._named[name] = found
            return found
        if isinstance(kind, str) and kind in _PLAIN:
            return _simple(node, path)
        if not isinstance(kind, str) or (name := _full_name(kind, space)) not in self._named:
            raise FieldProblem(path, f"has the type {kind}, which no column can hold. Check its spelling.")
        if (known := self._named[name]) is None:
            raise FieldProblem(path, f"holds {name} within itself, which Spark cannot read. Flatten it.")
        return known

    def _record(self, node: dict[str, Any], path: tuple[str, ...], full_name: str) -> AvroType:
        space, _, own_name = full_name.rpartition(".")
        if not all(map(_NAME.fullmatch, full_name.split("."))):
            raise FieldProblem(path, f"is named {full_name!r}. Use ASCII letters, digits and '_'.")
        fields: dict[str, Field] = {}
        count, taken = 0, set[str]()
        for one in node["fields"]:
            here = (*path, one["name"])
            if not _NAME.fullmatch(one["name"]):
                raise FieldProblem(
                    here, "needs a name of ASCII letters, digits and '_', with no digit first."
                )
            if one["name"].lower() in taken:
                raise FieldProblem(here, "comes twice, since Spark ignores letter case. Rename one.")
            if len(here) > _DEEPEST:
                raise FieldProblem(here, f"is over {_DEEPEST} records deep. Flatten it.")
            if "logicalType" in one:
                raise FieldProblem(
                    here, 'has logicalType beside its type. Write "type": {"type": ..., "logicalType": ...}.'
                )
            taken.add(one["name"].lower())
            kind = self.read(one["type"], here, space)
            if "default" in one and not _fits(one["default"], kind):
                raise FieldProblem(here, f"has a default that is no {kind.label}. Correct it.")
            fields[one["name"]] = Field(kind, one.get("default", NO_DEFAULT), tuple(one.get("aliases", ())))
            if (count := count + 1 + kind.field_count) > _MOST_FIELDS:
                raise FieldProblem(path, f"has over {_MOST_FIELDS} fields. Use a map, or split the stream.")
        if not fields:
            raise FieldProblem(path, "is a record with no fields. Give it one.")
        spark = ",".join(f"{name}:{one.type.spark}" for name, one in fields.items())
        return AvroType(f"record {own_name}", f"struct<{spark}>", fields=fields, field_count=count)


def _fits(default: Any, kind: AvroType) -> bool:
    """fastavro does not look inside a default, and a wrong one would fail each read of the earlier facts."""
    if default is None:
        return kind.is_nullable
    match kind.label.partition(" ")[0], default:
        case "record", dict():
            return all(_fits(default.get(name, one.default), one.type) for name, one in kind.fields.items())
        case ("array", list()) | ("map", dict()):
            items = default.values() if isinstance(default, dict) else default
            return all(kind.element and _fits(item, kind.element) for item in items)
        case base, bool():
            return base == "boolean"
        case ("int" | "long") as base, int():
            return bool((default if default >= 0 else ~default).bit_length() < (32 if base == "int" else 64))
        case "enum", str():
            return default in kind.symbols
        case (("float" | "double"), int() | float()) | (("string" | "bytes" | "fixed"), str()):
            return True
    return False


def _full_name(name: str, space: str | None) -> str:
    return name if "." in name or not space else f"{space}.{name}"


def _simple(node: dict[str, Any], path: tuple[str, ...]) -> AvroType:
    kind, logical = node["type"], node.get("logicalType")
    label = f"{kind} {node['name'].rpartition('.')[2]}" if kind in ("enum", "fixed") else kind
    label += f" of {node['size']} bytes" if kind == "fixed" else ""
    if logical == "decimal" and kind in ("bytes", "fixed"):
        precision, scale = node["precision"], node.get("scale", 0)
        if not 0 <= scale <= precision or not 1 <= precision <= 38:
            raise FieldProblem(path, "needs a precision of 1 to 38, and a scale no greater than that.")
        return AvroType(f"{label} (decimal({precision},{scale}))", f"decimal({precision},{scale})")
    if logical is None:
        symbols = tuple(node["symbols"]) if kind == "enum" else ()
        return AvroType(label, _PLAIN[kind], symbols=symbols, has_default_symbol="default" in node)
    if (kind, logical) not in _LOGICAL:
        known = ", ".join(f"{name} on {base}" for base, name in _LOGICAL)
        raise FieldProblem(
            path, f"is {logical} on {kind}, which not every Spark reads. Use decimal, {known}."
        )
    return AvroType(f"{label} ({logical})", _LOGICAL[kind, logical])
