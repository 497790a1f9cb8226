"""Turns what producers write for a logical type into what Avro stores. Each refusal is a ValueError."""

import math
import re
import struct
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal, InvalidOperation, localcontext
from typing import Any
from uuid import UUID

from hub.workflows.streams.stored_schema import Tree

Convert = Callable[[Any], Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_FIRST, _LAST = ((end.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND for end in (datetime.min, datetime.max))
_NUMBER = re.compile(r"-?\d{9,}(\.\d+)?", re.ASCII)
_SINGLE = struct.Struct("f")


def micros_in(logical_type: str) -> int:
    return 1000 if logical_type.endswith("millis") else 1


def timestamp(logical_type: str, *, is_facts_time: bool) -> Convert:
    unit, is_local = micros_in(logical_type), logical_type.startswith("local")
    epoch = _EPOCH.replace(tzinfo=None) if is_local else _EPOCH

    def convert(value: Any) -> int:
        if type(value) is str:
            try:
                value = (
                    Decimal(value)
                    if value[4:5] != "-" and _NUMBER.fullmatch(value)
                    else datetime.fromisoformat(value.upper())
                )
            except ValueError:
                raise ValueError("is no ISO 8601 time. Write it as 2031-04-09T08:00:00Z") from None
        if type(value) is datetime:
            try:
                micros = (value - epoch) // _MICROSECOND
            except TypeError:
                raise ValueError(
                    "has an offset, which a local time cannot keep. Leave it out"
                    if is_local
                    else "has no offset, so it could be any zone's time. End it with Z, or such as +02:00"
                ) from None
        else:
            micros = _epoch_micros(value, None if is_facts_time else unit)
        if not _FIRST <= micros <= _LAST:
            raise ValueError("is outside the years 1 to 9999. Correct it")
        return micros // unit

    return convert


def _epoch_micros(number: Any, declared_unit: int | None) -> int:
    """From 1973 to 2286, a number's size tells seconds, milliseconds, microseconds and nanoseconds apart."""
    if type(number) is not int:
        if type(number) not in (float, Decimal) or not math.isfinite(number):
            raise ValueError("is no time. Write it as 2031-04-09T08:00:00Z, or as an epoch number")
        number = Decimal(str(number))
    if declared_unit == 1000 and 10**14 <= number <= _LAST // 1000:
        return int(number * 1000)  # Such as the last day of 9999, which often stands for "never".
    for least, nanos in ((10**11, 10**6), (10**8, 10**9), (10**14, 10**3), (10**17, 1)):
        if least <= number < least * 100:
            return int(number * nanos // 1000)
    if declared_unit is None and number:
        raise ValueError(
            "is no time from 1973 to 2286 in seconds, milliseconds, microseconds or nanoseconds, so its unit "
            "cannot be told. Write it as 2031-04-09T08:00:00Z"
        )
    return int(number * (declared_unit or 0))


def day(value: Any) -> int:
    try:
        if type(value) is int:
            value = _EPOCH.date() + timedelta(days=value)
        return ((value if type(value) is date else date.fromisoformat(value)) - _EPOCH.date()).days
    except (ValueError, TypeError, OverflowError):
        raise ValueError("is no date. Write it as 2031-04-09") from None


def decimal(tree: Tree) -> Convert:
    precision, scale = tree["precision"], tree.get("scale", 0)
    limit, step = Decimal(f"1e{precision - scale}"), Decimal(f"1e{-scale}")

    def convert(value: Any) -> bytes:
        try:
            with localcontext(prec=80):
                number = Decimal(str(value))
                if abs(number) >= limit or number.quantize(step) != number:
                    raise ValueError(f"does not fit decimal({precision},{scale}). Round it")
                unscaled = int(number.scaleb(scale))
        except InvalidOperation:
            raise ValueError("is no decimal number. Write it as 12.50") from None
        return unscaled.to_bytes(tree.get("size") or unscaled.bit_length() // 8 + 1, signed=True)

    return convert


def uuid(value: Any) -> str:
    try:
        return str(value if type(value) is UUID else UUID(value))
    except (ValueError, TypeError, AttributeError):
        raise ValueError("is no UUID. Write its 32 hexadecimal digits") from None


def binary(size: int | None) -> Convert:
    def convert(value: Any) -> bytes:
        try:
            data: bytes = value if type(value) is bytes else value.encode("latin-1")
        except (UnicodeEncodeError, AttributeError):
            raise ValueError("is no bytes. Write a string with one of \\u0000 to \\u00ff for each") from None
        if size is not None and len(data) != size:
            raise ValueError(f"has {len(data)} bytes. Give it {size}")
        return data

    return convert


def whole(value: Any) -> Any:
    """Such as pandas writes 1200.0 for 1200. A larger float may have lost digits."""
    is_whole = type(value) in (float, Decimal) and abs(value) < 2**53 and value == int(value)
    return int(value) if is_whole else value


def single(value: float) -> float:
    """As a `float` is stored, so that JSON's 0.1 is the same as Avro's."""
    rounded: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
    if math.isinf(rounded) and not math.isinf(value):
        raise ValueError("is too large for a float. Correct it")
    return rounded


def of_default(tree: Tree, default: Any) -> Any:
    """A schema writes a default as Avro stores it, but for bytes."""
    match tree["type"]:
        case _ if default is None:
            return None
        case "union":
            return of_default(next(one for one in tree["choices"] if one["type"] != "null"), default)
        case "record":
            return {
                one["name"]: of_default(one["type"], default.get(one["name"], one.get("default")))
                for one in tree["fields"]
            }
        case "array":
            return [of_default(tree["items"], item) for item in default]
        case "map":
            return {key: of_default(tree["values"], item) for key, item in default.items()}
        case "bytes" | "fixed":
            return default.encode("latin-1")
        case "float":
            return single(float(default))
        case "double":
            return float(default)
    return default
