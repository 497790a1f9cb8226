"""The scalar functions that are translated. Each takes the dialect and its translated arguments."""

from collections.abc import Callable
from functools import partial, reduce

from hub.workflows.pushdown.arithmetic import calculate, computable, rounded, to_whole
from hub.workflows.pushdown.dialects import Dialect
from hub.workflows.pushdown.types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    LOCAL_TIMESTAMP,
    STRING,
    TIMESTAMP,
    Type,
    Untranslatable,
)
from hub.workflows.pushdown.values import NULL, Value, cast, compare, literal, require, sorted_by, unified

_LONGEST_STRING = 2**30
_UNITS = {"year": "YEAR", "yyyy": "YEAR", "yy": "YEAR", "quarter": "QUARTER", "week": "WEEK"}
_UNITS |= dict.fromkeys(("month", "mon", "mm"), "MONTH")


def number_in(value: Value, least: int, most: int = _LONGEST_STRING) -> int:
    if type(value.literal) is not int or not least <= value.literal <= most:
        raise Untranslatable(f"this is translated for a literal from {least} to {most:,}. Write one")
    return value.literal


def case(dialect: Dialect, conditions: list[Value], results: list[Value]) -> Value:
    """The last result is for when no condition holds."""
    *values, otherwise = unified(dialect, *results)
    branches = zip(conditions, values, strict=True)
    whens = " ".join(f"WHEN {require(dialect, when, BOOLEAN)} THEN {then.sql}" for when, then in branches)
    return Value(f"CASE {whens} ELSE {otherwise.sql} END", otherwise.type)


def like(dialect: Dialect, value: Value, pattern: Value, escape: str = "\\") -> Value:
    """The pattern is written anew, since dialects differ on which characters may follow an escape."""
    if not isinstance(pattern.literal, str):
        raise Untranslatable("LIKE is translated for a literal pattern. Use startswith, endswith or contains")
    characters, parts = iter(pattern.literal), []
    for character in characters:
        if (is_escaped := character == escape) and (character := next(characters, "")) not in {*"%_", escape}:
            raise Untranslatable(
                "in a pattern, only %, _ or the escape itself may follow the escape. Mend it"
            )
        parts.append((character, is_escaped))
    patterns = [
        "".join(mark + c if c == mark or (is_escaped and c in "%_") else c for c, is_escaped in parts)
        for mark in "!\\"
    ]
    return Value(
        dialect.spell("like", require(dialect, value, STRING), *map(dialect.text, patterns)), BOOLEAN
    )


def _argument(dialect: Dialect, value: Value, type_: Type) -> str:
    is_implicit = (type_.is_time and (value.type.is_time or value.type == STRING)) or (
        type_ == DOUBLE and value.type.is_number
    )
    return cast(dialect, value, type_).sql if is_implicit else require(dialect, value, type_)


def _plain(name: str, result: Type, *takes: Type) -> Callable[..., Value]:
    def translate(dialect: Dialect, *values: Value) -> Value:
        if len(values) != len(takes):
            raise Untranslatable(f"{name}() is translated with {len(takes)} arguments. Write it so")
        sql = dialect.spell(name, *map(partial(_argument, dialect), values, takes))
        return Value(dialect.cast(sql, INT) if result == INT else sql, result)

    return translate


def _coalesce(dialect: Dialect, first: Value, *others: Value) -> Value:
    values = unified(dialect, first, *others)
    return Value(f"COALESCE({', '.join(value.sql for value in values)})", values[0].type) if others else first


def _extreme(name: str, dialect: Dialect, one: Value, other: Value, *more: Value) -> Value:
    values = unified(dialect, one, other, *more)
    return Value(dialect.spell(name, ", ".join(sorted_by(dialect, v) for v in values)), values[0].type)


def _concat(dialect: Dialect, first: Value, *others: Value) -> Value:
    texts = [cast(dialect, value, STRING).sql for value in (first, *others)]
    return Value(reduce(partial(dialect.spell, "concat"), texts), STRING)


def _concat_ws(dialect: Dialect, separator: Value, first: Value, *others: Value) -> Value:
    texts = [cast(dialect, value, STRING).sql for value in (separator, first, *others)]
    return Value(dialect.spell("concat_ws", ", ".join(texts)), STRING)


def _substring(dialect: Dialect, value: Value, start: Value, length: Value | None = None) -> Value:
    places = max(1, number_in(start, 0, 2**29)), number_in(length, 0) if length else _LONGEST_STRING
    return Value(dialect.spell("substring", require(dialect, value, STRING), *places), STRING)


def _right(dialect: Dialect, value: Value, length: Value) -> Value:
    return Value(dialect.spell("right", require(dialect, value, STRING), number_in(length, 0)), STRING)


def _padded(name: str, dialect: Dialect, value: Value, length: Value, padding: Value | None = None) -> Value:
    if padding and not padding.literal:
        raise Untranslatable(f"{name}() is translated for a literal padding that is not empty. Write one")
    with_what = require(dialect, padding, STRING) if padding else "' '"
    return Value(
        dialect.spell(name, require(dialect, value, STRING), number_in(length, 0), with_what), STRING
    )


def _trimmed(name: str, dialect: Dialect, value: Value) -> Value:
    return _plain(name, STRING, STRING, STRING)(dialect, value, literal(dialect, " "))


def _replace(dialect: Dialect, value: Value, old: Value, new: Value | None = None) -> Value:
    return _plain("replace", STRING, STRING, STRING, STRING)(dialect, value, old, new or literal(dialect, ""))


def _has(sign: str, dialect: Dialect, value: Value, part: Value) -> Value:
    return compare(dialect, sign, FUNCTIONS["instr"](dialect, value, part), literal(dialect, 1))


def _endswith(dialect: Dialect, value: Value, part: Value) -> Value:
    end = dialect.spell("right", require(dialect, value, STRING), FUNCTIONS["length"](dialect, part).sql)
    return compare(dialect, "=", Value(end, STRING), part)


def _trunc(dialect: Dialect, value: Value, unit: Value) -> Value:
    name = _UNITS.get(str(unit.literal).lower())
    # Elsewhere a week may begin on Sunday.
    if not name or (name == "WEEK" and "weekday" not in dialect.spellings):
        raise Untranslatable("this unit has no faithful translation. Write 'year', 'quarter' or 'month'")
    return Value(dialect.spell("trunc", _argument(dialect, value, DATE), name), DATE)


def _date_trunc(dialect: Dialect, unit: Value, value: Value) -> Value:
    is_day = str(unit.literal).lower() in ("day", "dd")
    day = Value(_argument(dialect, value, DATE), DATE) if is_day else _trunc(dialect, value, unit)
    return cast(dialect, day, TIMESTAMP)


def _last_day(dialect: Dialect, value: Value) -> Value:
    first = _trunc(dialect, value, literal(dialect, "month")).sql
    return Value(dialect.spell("date_add", dialect.spell("add_months", first, 1), "(-1)"), DATE)


def negated(dialect: Dialect, value: Value) -> Value:
    return Value(f"(-{value.sql})", computable(value.type))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("coalesce", "nvl", "ifnull"), _coalesce),
    "if": lambda d, condition, yes, no: case(d, [condition], [yes, no]),
    "nullif": lambda d, one, other: case(d, [compare(d, "=", one, other)], [NULL, one]),
    "isnull": lambda d, value: Value(f"({value.sql} IS NULL)", BOOLEAN),
    "isnotnull": lambda d, value: Value(f"({value.sql} IS NOT NULL)", BOOLEAN),
    **{name: partial(_extreme, name) for name in ("greatest", "least")},
    "abs": lambda d, value: Value(d.spell("abs", value.sql), computable(value.type)),
    "mod": lambda d, one, other: calculate(d, "%", one, other),
    "round": lambda d, value, places=None: rounded(d, value, number_in(places, 0, 18) if places else 0),
    "floor": lambda d, value: to_whole(d, "floor", value),
    **dict.fromkeys(("ceil", "ceiling"), lambda d, value: to_whole(d, "ceil", value)),
    "sqrt": _plain("sqrt", DOUBLE, DOUBLE),
    "concat": _concat,
    "concat_ws": _concat_ws,
    **dict.fromkeys(("length", "char_length", "len"), _plain("length", INT, STRING)),
    **{name: _plain(name, STRING, STRING) for name in ("upper", "lower", "md5")},
    **{name: partial(_trimmed, name) for name in ("trim", "ltrim", "rtrim")},
    **{name: partial(_padded, name) for name in ("lpad", "rpad")},
    "substring": _substring,
    "left": lambda d, value, length: _substring(d, value, literal(d, 1), length),
    "right": _right,
    "replace": _replace,
    "instr": _plain("instr", INT, STRING, STRING),
    "contains": partial(_has, ">="),
    "startswith": partial(_has, "="),
    "endswith": _endswith,
    **{name: _plain(name, INT, DATE) for name in ("year", "quarter", "month", "day")},
    **{name: _plain(name, INT, DATE) for name in ("dayofweek", "weekday", "dayofyear", "weekofyear")},
    "dayofmonth": _plain("day", INT, DATE),
    **{name: _plain(name, INT, LOCAL_TIMESTAMP) for name in ("hour", "minute")},
    "date_add": _plain("date_add", DATE, DATE, INT),
    "date_sub": lambda d, day, days: FUNCTIONS["date_add"](d, day, negated(d, days)),
    "datediff": _plain("datediff", INT, DATE, DATE),
    "add_months": _plain("add_months", DATE, DATE, INT),
    "last_day": _last_day,
    "trunc": _trunc,
    "date_trunc": _date_trunc,
    **dict.fromkeys(("to_date", "date"), lambda d, value: cast(d, value, DATE)),
    **{t.name: partial(lambda t, d, value: cast(d, value, t), t) for t in (INT, BIGINT, DOUBLE, STRING)},
}
