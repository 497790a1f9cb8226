"""The TOML files of a workflow."""

import json
import tomllib
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationError,
)

from hub.errors import Invalid

M = TypeVar("M", bound=BaseModel)

Value = StrictBool | StrictInt | StrictFloat | str | Annotated[date, Field(strict=True)]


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


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Output(_Table):
    dataset: Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+\.[A-Za-z0-9_]+$"), AfterValidator(str.lower)]
    mode: Literal["overwrite"] = "overwrite"


class Definition(_Table):
    """workflow.toml. An output is named after the step that it stores."""

    outputs: dict[str, Output] = Field(min_length=1)
    parameters: dict[str, Value] = {}


class FabricConfig(_Table):
    """config/FABRIC.toml."""

    parameters: dict[str, Value] = {}
    spark: Annotated[dict[str, str], BeforeValidator(_as_properties)] = {}


def parse_toml(model: type[M], path: str, text: str) -> M:
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"{path}: {error}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise Invalid(f"{path}: {'.'.join(map(str, fault['loc'][:3]))}: {fault['msg']}.") from None
