"""Keys and results between Arrow and JSON. The JSON forms are those of a query's rows."""

import base64
import json
import math
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from hub.errors import Invalid, quoted
from hub.workflows.pushdown.types import Type

_ARROW_TYPES = {
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
}
_EXAMPLES = {
    "boolean": "true or false",
    "string": "a string",
    "binary": "Base64",
    "date": "a day such as 2031-04-09",
    "timestamp": "a time such as 2031-04-09T08:00:00Z",
    "timestamp_ntz": "a time such as 2031-04-09T08:00:00",
}


def arrow_type(spark_type: str) -> Any:
    type_ = Type.of(spark_type)
    return pa.decimal128(type_.precision, type_.scale) if type_.is_decimal else _ARROW_TYPES[type_.name]


def from_json(name: str, spark_type: str, value: Any) -> Any:
    """An Arrow scalar. A number or a boolean may come as text too, as it does from a command line."""
    try:
        return pa.scalar(
            None if value is None else _parsed(Type.of(spark_type), value), arrow_type(spark_type)
        )
    except (ValueError, TypeError, KeyError, ArithmeticError):
        wanted = _EXAMPLES.get(spark_type, "a number that fits it")
        shown = quoted(value) if isinstance(value, str) else quoted(json.dumps(value))
        raise Invalid(
            f"The key {quoted(name)} has the type {spark_type}, and {shown} does not. Give {wanted}."
        ) from None


def _parsed(type_: Type, value: Any) -> Any:
    if type_.is_number or type_.name == "boolean":
        text = value if isinstance(value, str) else json.dumps(value)
        if type_.name == "boolean":
            return {"true": True, "false": False}[text]
        return int(text) if type_.is_integer else Decimal(text) if type_.is_decimal else float(text)
    if not isinstance(value, str):
        raise TypeError(value)
    if type_.name == "binary":
        return base64.b64decode(value, validate=True)
    if type_.name == "date":
        return date.fromisoformat(value)
    if type_.is_time:
        time = datetime.fromisoformat(value)
        if (time.tzinfo is None) != (type_.name == "timestamp_ntz"):
            raise ValueError(value)
        return time
    return value


def as_json(column: Any) -> list[Any]:
    if column.type == pa.float32():
        # By its own shortest digits, which a double's are not.
        return [text and _plain(float(text)) for text in column.cast(pa.string()).to_pylist()]
    return list(map(_plain, column.to_pylist()))


def _plain(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case Decimal():
            return format(value, "f")
        case datetime() if value.tzinfo:
            return _plain(value.astimezone(UTC).replace(tzinfo=None)) + "Z"
        case datetime():
            return value.isoformat(timespec="microseconds")
        case date():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
        case dict():
            return {name: _plain(part) for name, part in value.items()}
    return value
