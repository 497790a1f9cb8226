"""Operators on numbers, and rounding."""

from hub.workflows.pushdown.dialects import Dialect
from hub.workflows.pushdown.types import (
    BIGINT,
    DOUBLE,
    FLOAT,
    MOST_DIGITS,
    TINYINT,
    Type,
    Untranslatable,
    adjusted,
    common,
    decimal,
)
from hub.workflows.pushdown.values import Value, cast, require


def calculate(dialect: Dialect, sign: str, left: Value, right: Value) -> Value:
    type_ = common(left.type, right.type)
    if not type_.is_number:
        raise Untranslatable(
            f"`{sign}` is translated for numbers, not for {left.type} and {right.type}. Cast"
        )
    if type_.is_decimal and sign != "div":
        left, right = (
            value if value.type.is_exact else cast(dialect, value, type_) for value in (left, right)
        )
        return _on_decimals(dialect, sign, left, right)
    if sign in ("%", "div") and not type_.is_integer:
        raise Untranslatable(f"`{sign}` is not translated for {type_}. Cast to an integer")
    type_ = computable({"/": DOUBLE, "div": BIGINT}.get(sign, type_))
    one, other = cast(dialect, left, type_).sql, cast(dialect, right, type_).sql
    what = {"/": "dividing doubles", "%": "the remainder", "div": "integer division"}.get(sign)
    return Value(dialect.spell(what, one, other) if what else f"({one} {sign} {other})", type_)


def computable(type_: Type) -> Type:
    if not type_.is_number or type_ in (FLOAT, TINYINT):
        raise Untranslatable(f"arithmetic on {type_} has no faithful translation. Cast to int or double")
    return type_


def quotient(dialect: Dialect, left: Value, right: Value, type_: Type) -> Value:
    """Of decimals, rounded once: the platform works out one more place, and cuts off there."""
    places = type_.scale + 1
    shift = places + right.type.scale - left.type.scale
    if places >= MOST_DIGITS or not 0 <= shift < MOST_DIGITS:
        raise Untranslatable("this quotient has too many decimal places. Cast the operands to fewer")
    sql = dialect.spell(
        "dividing decimals", left.sql, right.sql, places, 10**shift, f"0.{1:0{places}}", 10**places
    )
    return cast(dialect, Value(sql, decimal(MOST_DIGITS, places)), type_)


def rounded(dialect: Dialect, value: Value, places: int) -> Value:
    if value.type.is_integer:
        return Value(value.sql, value.type)
    if value.type.is_decimal:
        scale = min(places, value.type.scale)
        return cast(dialect, value, decimal(value.type.whole_digits + 1 + scale, scale))
    # Spark rounds a double's shortest decimal form, so 2.675 goes up.
    sql = require(dialect, value, computable(value.type))
    exact = dialect.type_name(decimal(MOST_DIGITS, places))
    return Value(dialect.spell("rounding a double", sql, exact), DOUBLE)


def to_whole(dialect: Dialect, direction: str, value: Value) -> Value:
    type_ = computable(value.type)
    if type_.is_decimal:
        type_ = decimal(type_.whole_digits + 1, 0) if type_.scale else type_
    sql = value.sql if type_.is_integer else dialect.spell(direction, value.sql)
    type_ = type_ if type_.is_decimal else BIGINT
    return Value(dialect.cast(sql, type_), type_)


def _on_decimals(dialect: Dialect, sign: str, left: Value, right: Value) -> Value:
    one, other = left.operand_type, right.operand_type
    if sign == "/":
        scale = max(6, one.scale + other.precision + 1)
        return quotient(dialect, left, right, adjusted(one.whole_digits + other.scale + scale, scale))
    if sign == "%":
        raise Untranslatable("`%` is not translated for decimals. Cast to an integer")
    if sign == "*":
        precision, scale = one.precision + other.precision + 1, one.scale + other.scale
    else:
        scale = max(one.scale, other.scale)
        precision = max(one.whole_digits, other.whole_digits) + scale + 1
    if scale >= MOST_DIGITS:
        raise Untranslatable("this has too many decimal places. Cast the operands to fewer")
    if sign == "*" and scale > 12:
        dialect.spell("a product with over 12 decimal places")
    # DuckDB works in the width of the operands.
    wide = [cast(dialect, value, decimal(precision, value.type.scale)).sql for value in (left, right)]
    exact = decimal(precision, scale)
    result = Value(dialect.cast(f"{wide[0]} {sign} {wide[1]}", exact), exact)
    return cast(dialect, result, adjusted(precision, scale))
