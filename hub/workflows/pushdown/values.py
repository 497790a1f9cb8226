"""Translated expressions with their Spark types: constants, casts and comparisons."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from hub.errors import quoted
from hub.workflows.pushdown.dialects import Dialect
from hub.workflows.pushdown.types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    INT,
    LOCAL_TIMESTAMP,
    MOST_DIGITS,
    STRING,
    TIMESTAMP,
    TINYINT,
    VOID,
    Type,
    Untranslatable,
    common,
    decimal,
)

Constant = bool | int | float | Decimal | str | date

# The forms of text that Spark and the platforms read alike. Any other fails the run.
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = f"^{_DAY}([ T]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]{{1,6}})?)?$"
_INTEGER = "^ *[-+]?[0-9]+ *$"
_NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+) *$"


@dataclass(frozen=True)
class Value:
    """Its SQL needs no brackets around it, and has the platform's form of its type."""

    sql: str
    type: Type
    # Of a literal or a parameter.
    constant: Constant | None = None
    is_parameter: bool = False

    @property
    def literal(self) -> Constant | None:
        return None if self.is_parameter else self.constant

    @property
    def operand_type(self) -> Type:
        """Beside a decimal, a constant integer counts only the digits that it has."""
        is_whole = self.type.is_integer and self.type != TINYINT and self.constant is not None
        return decimal(len(str(self.constant).lstrip("-")), 0) if is_whole else self.type.as_decimal


NULL = Value("NULL", VOID)


def type_of(constant: Constant) -> Type:
    if type(constant) is int and -(2**63) <= constant < 2**63:
        return INT if -(2**31) <= constant < 2**31 else BIGINT
    if isinstance(constant, int | Decimal) and not isinstance(constant, bool):
        _, digits, exponent = Decimal(constant).as_tuple()
        if (precision := max(len(digits), -int(exponent))) > MOST_DIGITS:
            raise Untranslatable(f"a number has at most {MOST_DIGITS} digits. Shorten it")
        return decimal(precision, -int(exponent))
    return {bool: BOOLEAN, float: DOUBLE, str: STRING, date: DATE}[type(constant)]


def literal(dialect: Dialect, constant: Constant) -> Value:
    type_ = type_of(constant)
    if type_ == BOOLEAN:
        sql = dialect.spell(str(constant).lower())
    elif type_ == STRING:
        sql = dialect.text(str(constant))
    elif type_ == INT and constant != -(2**31):
        sql = f"({constant})" if str(constant).startswith("-") else str(constant)
    elif type_ == DATE:
        sql = f"DATE '{constant}'"
    else:
        sql = dialect.cast(f"'{constant:f}'" if isinstance(constant, Decimal) else f"'{constant}'", type_)
    return Value(sql, type_, constant)


def cast(dialect: Dialect, value: Value, to: Type) -> Value:
    return value if value.type == to else Value(_cast(dialect, value, to), to)


def unified(dialect: Dialect, *values: Value) -> list[Value]:
    type_ = common(*(value.type for value in values))
    dialect.type_name(type_)
    return [cast(dialect, value, type_) for value in values]


def require(dialect: Dialect, value: Value, wanted: Type) -> str:
    """With only those of Spark's implicit casts that lose nothing."""
    if value.type != VOID and not wanted.holds(value.type):
        raise Untranslatable(f"this takes {wanted}, and is given {value.type}. Cast it")
    return cast(dialect, value, wanted).sql


def compare(dialect: Dialect, sign: str, left: Value, right: Value) -> Value:
    if left.type.is_exact and right.type.is_exact and (left.type.is_decimal or right.type.is_decimal):
        type_ = common(left.operand_type, right.operand_type)
        pair = [cast(dialect, left, type_), cast(dialect, right, type_)]
    else:
        pair = unified(dialect, left, right)
    one, other = ((equated if sign in ("=", "<>", "<=>") else sorted_by)(dialect, value) for value in pair)
    sql = dialect.spell("null-safe equality", one, other) if sign == "<=>" else f"({one} {sign} {other})"
    return Value(sql, BOOLEAN)


def equated(dialect: Dialect, value: Value) -> str:
    return dialect.spell("compared string", value.sql) if value.type == STRING else value.sql


def sorted_by(dialect: Dialect, value: Value) -> str:
    return dialect.spell("sorting by a string", value.sql) if value.type == STRING else value.sql


def as_key(dialect: Dialect, value: Value) -> Value:
    """A bare constant in GROUP BY or ORDER BY would be taken for a column's number."""
    if value.type == VOID:
        return cast(dialect, value, INT)
    is_bare = re.fullmatch(r"[-()0-9]+|'.*'|TRUE|FALSE", value.sql)
    return Value(dialect.cast(value.sql, value.type), value.type) if is_bare else value


def grouped_by(dialect: Dialect, values: list[Value]) -> list[str]:
    keys = [as_key(dialect, value) for value in values]
    return list(dict.fromkeys(sql for key in keys for sql in (key.sql, equated(dialect, key))))


def _cast(dialect: Dialect, value: Value, to: Type) -> str:
    sql, source = value.sql, value.type
    if source == VOID:
        return dialect.cast("NULL", to)
    if source == STRING and (to.is_time or to.is_number):
        return _parsed(dialect, value, to)
    if to == STRING and (source.is_exact or source in (BOOLEAN, DATE)):
        if source.is_decimal and not source.whole_digits:  # DuckDB would leave out the zero before the point.
            sql = dialect.cast(sql, Type("decimal", source.precision + 1, source.scale))
        return dialect.spell("a cast to string", sql)
    if source.is_number and to.is_number:
        return _number(dialect, value, to)
    if source == BOOLEAN and to.is_exact:
        return dialect.cast(f"CASE WHEN {sql} THEN 1 WHEN NOT {sql} THEN 0 END", to)
    if source.is_time and to == TIMESTAMP:
        return dialect.spell("a cast to timestamp", cast(dialect, value, LOCAL_TIMESTAMP).sql)
    if source.is_time and to.is_time:
        local = dialect.spell("a cast of timestamp to local time", sql) if source == TIMESTAMP else sql
        return dialect.cast(local, to)
    raise _no_cast(source, to)


def _number(dialect: Dialect, value: Value, to: Type) -> str:
    sql, source = value.sql, value.type
    if to in (FLOAT, TINYINT):
        raise _no_cast(source, to)
    if to == DOUBLE:
        return (
            dialect.spell("a cast of decimal to double", sql) if source.is_decimal else dialect.cast(sql, to)
        )
    if to.is_integer:
        whole = sql if source.is_integer else dialect.spell("dropping decimal places", sql)
        return dialect.cast(whole, to)
    if not source.is_exact:
        double = cast(dialect, value, DOUBLE).sql
        return dialect.spell("a cast of double to decimal", double, dialect.type_name(to))
    what = "rounding a decimal" if to.scale < source.scale else "a cast to decimal"
    return dialect.spell(what, sql, dialect.type_name(to), to.scale)


def _parsed(dialect: Dialect, value: Value, to: Type) -> str:
    if to in (FLOAT, TINYINT):
        raise _no_cast(STRING, to)
    form = _TIME if to.is_time else _INTEGER if to.is_integer else _NUMBER
    if value.constant is None:
        complaint = dialect.text(f"This is not in the plain form of {to}: ")
        sql = dialect.spell("a cast of string", value.sql, dialect.text(form), complaint)
    elif re.fullmatch(form, str(value.constant)):
        sql = value.sql
    else:
        example = "2031-04-09 13:00:00" if to.is_time else "12"
        raise Untranslatable(f"{quoted(str(value.constant))} is not a plain {to}. Write it like '{example}'")
    if not to.is_time:
        return dialect.cast(sql, to)
    return cast(dialect, Value(dialect.cast(sql, LOCAL_TIMESTAMP), LOCAL_TIMESTAMP), to).sql


def _no_cast(source: Type, to: Type) -> Untranslatable:
    return Untranslatable(f"a cast of {source} to {to} has no faithful translation. Write it another way")
