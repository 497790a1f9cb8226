"""A validator for a stream's facts, which runs in pydantic's compiled core and gives them normalized."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as core

from hub.errors import Invalid
from hub.streams.intake import values
from hub.workflows.streams.stored_schema import Tree, is_nullable, not_null

_BITS = {"int": 31, "long": 63}
_LONGEST_SHOWN = 80
_REASONS = {
    "missing": "is missing, and has no default. Add it",
    "extra_forbidden": "is not in the stream's schema. Remove it, or add it to the schema first",
}


@dataclass(frozen=True)
class Shape:
    """What a stream's facts are like."""

    # Of every field that the stream has had.
    tree: Tree
    id_field: str | None
    time_field: str


def validator_of(shape: Shape, writer: Tree | None = None) -> SchemaValidator:
    """`writer` is an Avro file's own schema."""
    return SchemaValidator(_Builder(shape, is_avro=writer is not None).schema(shape.tree, writer or {}, ()))


def refusal(place: str, error: ValidationError) -> Invalid:
    # A misspelt name is both unknown and missing, and the first says more.
    first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    field = ".".join(map(str, first["loc"]))[:200]
    shown = str(given) if isinstance(given := first["input"], Decimal) else repr(given)
    shown = shown.lower() if isinstance(given, bool) else "null" if given is None else shown
    shown = shown if len(shown) <= _LONGEST_SHOWN else f"{shown[:_LONGEST_SHOWN]}..."
    if not field:
        cause = first["ctx"]["error"].replace("line 1 ", "") if first["type"] == "json_invalid" else shown
        reason = f"this is no JSON object: {cause}. Send Avro, or UTF-8 with one object on each line"
    elif first["type"] in _REASONS:
        reason = f"the field {field!r} {_REASONS[first['type']]}"
    elif first["type"] == "value_error":
        reason = f"the field {field!r}, {shown}, {first['ctx']['error']}"
    else:
        wanted = first["msg"].replace("Input should", "It should").replace("dictionary", "object")
        reason = f"the field {field!r} is {shown}. {wanted}"
    return Invalid(f"{place}: {reason}. Nothing was appended.")


@dataclass(frozen=True)
class _Builder:
    shape: Shape
    is_avro: bool

    def schema(self, tree: Tree, writer: Tree, path: tuple[str, ...]) -> core.CoreSchema:
        kind, writer = tree["type"], not_null(writer)
        if kind == "union":
            inner = self.schema(not_null(tree), writer, path)
            return core.nullable_schema(inner) if is_nullable(tree) else inner
        if convert := self._conversion(tree, path):
            return core.no_info_plain_validator_function(convert)
        match kind:
            case "record":
                return self._record(tree, writer, path)
            case "array":
                return core.list_schema(
                    self.schema(tree["items"], writer.get("items", {}), path), strict=True
                )
            case "map":
                inner = self.schema(tree["values"], writer.get("values", {}), path)
                return core.dict_schema(core.str_schema(strict=True), inner, strict=True)
            case "enum":
                symbol = core.literal_schema(tree["symbols"])
                # Avro's rule for a newer writer's symbol. In JSON, it is as likely to be a typing error.
                if "default" in tree and "symbols" in writer:
                    return core.with_default_schema(symbol, default=tree["default"], on_error="default")
                return symbol
            case "int" | "long":
                return _integer(_BITS[kind])
            case "float" | "double":
                number = core.float_schema(strict=True, allow_inf_nan=self.is_avro)
                # An integer stays one otherwise, and would hash differently.
                return core.no_info_after_validator_function(
                    values.single if kind == "float" else float, number
                )
            case "boolean":
                return core.bool_schema(strict=True)
        # All facts with an empty id would count as one.
        return core.str_schema(strict=True, min_length=1 if path == (self.shape.id_field,) else None)

    def _conversion(self, tree: Tree, path: tuple[str, ...]) -> values.Convert | None:
        logical = tree.get("logicalType", "")
        if "timestamp" in logical:
            return values.timestamp(logical, is_facts_time=path == (self.shape.time_field,))
        if logical == "decimal":
            return values.decimal(tree)
        if tree["type"] in ("bytes", "fixed"):
            return values.binary(tree.get("size"))
        return {"date": values.day, "uuid": values.uuid}.get(logical)

    def _record(self, tree: Tree, writer: Tree, path: tuple[str, ...]) -> core.CoreSchema:
        unknown, fields = {one["name"]: one for one in writer.get("fields", ())}, {}
        for one in tree["fields"]:
            names = [one["name"], *one.get("aliases", ())]
            written = [unknown.pop(name)["type"] for name in names if name in unknown]
            schema = self.schema(one["type"], written[0] if written else {}, (*path, one["name"]))
            if "default" in one or is_nullable(one["type"]):
                schema = core.with_default_schema(
                    schema, default=values.of_default(one["type"], one.get("default"))
                )
            aliases: Any = [[name] for name in names] if len(names) > 1 else None
            fields[one["name"]] = core.typed_dict_field(schema, validation_alias=aliases)
        fields |= {name: core.typed_dict_field(_unused(one.get("default"))) for name, one in unknown.items()}
        return core.typed_dict_schema(fields, extra_behavior="forbid", strict=True)


def _integer(bits: int) -> core.CoreSchema:
    least, most = -(2**bits), 2**bits - 1
    integer = core.int_schema(strict=True, ge=least, le=most)
    return core.union_schema(
        [integer, core.no_info_before_validator_function(values.whole, integer)],
        mode="left_to_right",
        custom_error_type="integer",
        custom_error_message=f"It should be a whole number from {least} to {most}",
    )


def _unused(default: Any) -> core.CoreSchema:
    """A newer writer's field is dropped only where it says nothing."""

    def check(value: Any) -> None:
        if value != default:
            raise ValueError("would be lost, since the stream's schema lacks it. Add it to the schema first")

    return core.no_info_plain_validator_function(check)
