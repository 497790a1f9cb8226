"""The TOML files of a repository."""

import json
import re
import tomllib
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails

from hub.workflows.faults import Fault

M = TypeVar("M", bound=BaseModel)

Value = StrictBool | StrictInt | StrictFloat | str | Annotated[date, Field(strict=True)]
DATASET_NAME = r"[A-Za-z0-9_]+\.[A-Za-z0-9_]+"
SPARK = "spark"


def _as_properties(table: Any) -> Any:
    """TOML reads an unquoted `spark.sql.x = 1` as tables within tables."""
    if not isinstance(table, dict):
        return table
    properties: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            properties |= {f"{key}.{inner}": text for inner, text in _as_properties(value).items()}
        else:
            properties[key] = json.dumps(value) if isinstance(value, bool | int | float) else value
    return properties


class Table(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _has_only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and (unknown := [key for key in given if key not in cls.model_fields]):
            advice = f"this key does not go here. Use one of: {', '.join(cls.model_fields)}"
            error = InitErrorDetails(
                type="value_error", loc=(unknown[0],), input=given, ctx={"error": advice}
            )
            raise ValidationError.from_exception_data(cls.__name__, [error])
        return given


class Checks(Table):
    not_null: list[str] = []
    # Columns that together identify a row.
    unique: list[str] = []
    min_rows: StrictInt = Field(0, ge=0)


class Output(Table):
    dataset: Annotated[str, Field(pattern=f"^{DATASET_NAME}$"), AfterValidator(str.lower)]
    mode: Literal["overwrite", "append", "overwrite_partitions"] = "overwrite"
    partition_by: list[str] = []
    checks: Checks = Checks()


class Definition(Table):
    """workflow.toml. An output is named after the step that it stores."""

    outputs: dict[str, Output] = Field(min_length=1)
    parameters: dict[str, Value] = {}
    # The data source that runs its steps, or "spark".
    platform: Annotated[str, Field(min_length=1)] = SPARK


class Overrides(Table):
    """config/FABRIC.toml, and a test's parameters.toml."""

    parameters: dict[str, Value] = {}
    spark: Annotated[dict[str, str], BeforeValidator(_as_properties)] = {}
    platform: Annotated[str, Field(min_length=1)] | None = None


class PulledSchema(Table):
    """schemas/DATABASE.TABLE.toml."""

    columns: dict[str, str] = Field(min_length=1)


def schema_text(columns: Mapping[str, str]) -> str:
    def key(name: str) -> str:
        return name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)

    lines = [f"{key(name)} = {json.dumps(kind, ensure_ascii=False)}\n" for name, kind in columns.items()]
    return "# Written by `weft pull-schemas`.\n[columns]\n" + "".join(lines)


def parse_toml(model: type[M], path: str, text: str) -> M:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        message, _, place = str(error).partition(" (at ")
        if found := re.match(r"line (\d+), column (\d+)", place):
            raise Fault(path, int(found[1]), int(found[2]), f"{message}.") from None
        raise Fault.at(path, text, len(text), f"{message}.") from None
    except RecursionError:
        raise Fault(path, 1, 1, "it nests too deep.") from None
    except ValueError:
        digits = max(re.finditer("[0-9_]+", text), key=lambda found: len(found[0]))
        raise Fault.at(path, text, digits.start(), "this number has too many digits. Shorten it.") from None
    try:
        return model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        keys = [
            str(key) for key in first["loc"] if not re.search(r"\[|^(bool|int|float|str|date)$", str(key))
        ]
        is_value = "parameters" in keys[-2:-1] and first["type"] != "value_error"
        cause = (
            "make it a string, number, boolean or date"
            if is_value
            else first["msg"].removeprefix("Value error, ")
        )
        raise fault_at_key(path, text, keys, f"{'.'.join(keys)}: {cause}.") from None


def fault_at_key(path: str, text: str, keys: list[str], message: str) -> Fault:
    """TOML's parser keeps no positions, so each key is looked for after the one before, outside comments."""
    uncommented, offset = re.sub(r"#.*", lambda comment: " " * len(comment[0]), text), 0
    for key in keys:
        if found := re.compile(rf"(?<![\w-]){re.escape(key)}(?![\w-])").search(uncommented, offset):
            offset = found.start()
    return Fault.at(path, text, offset, message)


def check_overrides(path: str, text: str, overrides: Overrides, defaults: dict[str, Value]) -> None:
    for name, value in overrides.parameters.items():
        if name not in defaults:
            raise fault_at_key(
                path, text, ["parameters", name], f"'{name}' is not under [parameters] in workflow.toml."
            )
        if type(value) is not type(defaults[name]) and {type(value), type(defaults[name])} != {int, float}:
            wanted = type(defaults[name]).__name__
            message = f"'{name}' is of type {type(value).__name__}. Make it {wanted}, as its default is."
            raise fault_at_key(path, text, ["parameters", name], message)
