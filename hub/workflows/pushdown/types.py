"""Spark's types, and its rules for combining them in ANSI mode."""

import re
from dataclasses import dataclass
from functools import reduce

MOST_DIGITS = 38
_LEAST_SCALE = 6
_DIGITS = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 20}


class Untranslatable(Exception):
    """`offset` is filled in by the innermost part of the step that knows its place."""

    offset: int | None = None


@dataclass(frozen=True)
class Type:
    name: str
    precision: int = 0
    scale: int = 0

    @classmethod
    def of(cls, text: str) -> "Type":
        """From Spark's name for it. Whether a platform has it is asked only when it is used."""
        text = text.lower().replace(" ", "")
        if found := re.fullmatch(r"decimal\((\d{1,9}),(\d{1,9})\)", text):
            return cls("decimal", int(found[1]), int(found[2]))
        return cls("string" if text.startswith("varchar(") else text)

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.is_decimal else self.name

    @property
    def is_decimal(self) -> bool:
        return self.name == "decimal"

    @property
    def is_integer(self) -> bool:
        return self.name in _DIGITS

    @property
    def is_exact(self) -> bool:
        return self.is_decimal or self.is_integer

    @property
    def is_number(self) -> bool:
        return self.is_exact or self in (FLOAT, DOUBLE)

    @property
    def is_time(self) -> bool:
        return self in (DATE, TIMESTAMP, LOCAL_TIMESTAMP)

    @property
    def as_decimal(self) -> "Type":
        return decimal(_DIGITS[self.name], 0) if self.is_integer else self

    @property
    def whole_digits(self) -> int:
        return self.as_decimal.precision - self.scale

    def holds(self, other: "Type") -> bool:
        """Whether each of the other's values is one of its own."""
        if self.is_exact and other.is_exact and (self.is_decimal or other.is_integer):
            return self.scale >= other.scale and self.whole_digits >= other.whole_digits
        return self == other or (self, other) == (DOUBLE, FLOAT)


VOID, BOOLEAN, STRING, DATE = Type("void"), Type("boolean"), Type("string"), Type("date")
TINYINT, INT, BIGINT = Type("tinyint"), Type("int"), Type("bigint")
FLOAT, DOUBLE = Type("float"), Type("double")
TIMESTAMP, LOCAL_TIMESTAMP = Type("timestamp"), Type("timestamp_ntz")


def decimal(precision: int, scale: int) -> Type:
    return Type("decimal", min(precision, MOST_DIGITS), min(scale, MOST_DIGITS))


def adjusted(precision: int, scale: int) -> Type:
    """The type of an operator's result. Past 38 digits, Spark gives up decimal places, down to six."""
    if precision > MOST_DIGITS:
        scale = max(MOST_DIGITS - (precision - scale), min(scale, _LEAST_SCALE))
    return decimal(precision, scale)


def common(*types: Type) -> Type:
    return reduce(_wider, types)


def _wider(one: Type, other: Type) -> Type:
    if one == other or VOID in (one, other):
        return other if one == VOID else one
    if one.is_integer and other.is_integer:
        return max(one, other, key=lambda type_: type_.whole_digits)
    if one.is_exact and other.is_exact:
        whole = max(one.whole_digits, other.whole_digits)
        scale = min(max(one.scale, other.scale), MOST_DIGITS - whole)
        return decimal(whole + scale, scale)
    if one.is_number and other.is_number:
        return DOUBLE
    if all(type_.is_time or type_ == STRING for type_ in (one, other)):
        return max(one, other, key=[STRING, DATE, LOCAL_TIMESTAMP, TIMESTAMP].index)
    raise Untranslatable(f"this mixes {one} and {other}. Cast one of them")
