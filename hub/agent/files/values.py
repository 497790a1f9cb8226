"""A text column's type, judged by all of its values. It stays text unless a type holds each exactly."""

import re
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hub.agent.files.scratch import literal
from hub.errors import quoted
from hub.runtime.job import Failed
from hub.workflows.reading import Reading

_WHOLE = r"(0|[1-9]\d*)"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d{1,6}0*)?)?"
_CLOCK = r"( \d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?)?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_SPACES = "[ '\u2019\u00a0\u202f]"
# The first that matches is a value's shape.
_SHAPES = {
    "code": r"0\d+|\+\d{7,}",
    "whole": rf"[-+]?{_WHOLE}",
    "point or thousands": r"[-+]?[1-9]\d{0,2}\.\d{3}",
    "comma or thousands": r"[-+]?[1-9]\d{0,2},\d{3}",
    "point": rf"[-+]?({_WHOLE}|[1-9]\d{{0,2}}((,|{_SPACES})\d{{3}})+)?\.\d+",
    "comma": rf"[-+]?({_WHOLE}|[1-9]\d{{0,2}}((\.|{_SPACES})\d{{3}})+),\d+",
    "commas": r"[-+]?[1-9]\d{0,2}(,\d{3})+",
    "points": r"[-+]?[1-9]\d{0,2}(\.\d{3})+",
    "float": r"[-+]?\d(\.\d+[eE][-+]?|[eE][-+])([12]?\d)?\d|NaN|-?Infinity",
    "iso date": r"\d{4}-\d\d-\d\d",
    "iso time": rf"\d{{4}}-\d\d-\d\d[ T]{_TIME}",
    "instant": rf"\d{{4}}-\d\d-\d\d[ T]{_TIME}(Z|[-+]\d\d(:?\d\d)?)",
    "year first": rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_CLOCK}",
    "year last": rf"\d\d?[-/.]\d\d?[-/.]\d{{4}}{_CLOCK}",
    "short year": rf"(\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d){_CLOCK}",
    "named month": rf"(\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d{{4}}{_CLOCK}",
    "boolean": "(?i:true|false)",
}
# As spreadsheets and ledgers write them. A bare (3) is as likely a note's number.
_NEGATIVE = "\u2212" + r"([\d.,]+)|\((\d[\d.,]*[.,]\d+)\)|(\d[\d.,]*[.,]\d+)-"
_MINUS = r"-\1\2\3"
_EITHER = {"point or thousands", "comma or thousands"}
_WITH_POINT = {"whole", "point", "commas", "float", *_EITHER}
_WITH_COMMA = {"whole", "comma", "points", *_EITHER}
_ISO = {"iso date", "iso time"}
_DATES = {"year first", "year last", "short year", "named month"}
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %I:%M%p", " %I:%M:%S%p")
_JAVA_PARTS = {"d": "d", "m": "M", "y": "yyyy"}


@dataclass(frozen=True)
class Typed:
    # As Spark spells it.
    type: str
    # DuckDB's SQL that gives the value.
    sql: str
    # A value that Spark's own reader would not understand.
    unusual: str | None = None
    # What that reader must be told: a decimal's mark, or a date's pattern.
    spelling: str | None = None


class TextColumn:
    """`ask` runs a query on the view `cells`. `fault` words a problem with the row at a place."""

    def __init__(
        self,
        name: str,
        cell: str,
        ask: Callable[[str], list[tuple[Any, ...]]],
        fault: Callable[[int, str], Failed],
    ) -> None:
        self._name, self._ask, self._fault = name, ask, fault
        self.text = Typed("string", f"nullif({cell}, '')")
        self._respelled: str | None = None
        self._judge(f"nullif(trim({cell}), '')")
        if (odd := self._shapes.get("text")) and re.fullmatch(_NEGATIVE, odd[1]):
            self._respelled = odd[1]
            self._judge(f"regexp_replace({self._value}, {literal(f'^(?:{_NEGATIVE})$')}, {literal(_MINUS)})")

    def _judge(self, value: str) -> None:
        self._value = value
        self._values = f"(SELECT place, {value} AS v FROM cells WHERE v IS NOT NULL)"
        cases = " ".join(f"WHEN regexp_full_match(v, {literal(p)}) THEN '{s}'" for s, p in _SHAPES.items())
        shape = f"CASE {cases} ELSE 'text' END"
        # Most columns of text show it at once.
        for rows in (f"(FROM {self._values} LIMIT 100)", self._values):
            found = self._ask(f"SELECT {shape}, min(place), arg_min(v, place) FROM {rows} GROUP BY 1")
            # Each shape's first row and value.
            self._shapes: dict[str, tuple[int, str]] = {shape: (place, v) for shape, place, v in found}
            if "text" in self._shapes:
                break

    def odd_value(self) -> tuple[int, str] | None:
        """The first that is mere text, below one that is not."""
        odd = self._shapes.get("text")
        return odd if odd and odd != min(self._shapes.values()) else None

    def decimal_mark(self) -> str | None:
        """The one that its values prove."""
        shapes = self._shapes.keys()
        if shapes <= _WITH_POINT and shapes & {"point", "commas"}:
            return "."
        return "," if shapes <= _WITH_COMMA and "comma" in shapes else None

    def date_order(self) -> str | None:
        """The one that its values prove."""
        fitting = self._fitting_orders() if "year last" in self._shapes else []
        return fitting[0] if len(fitting) == 1 else None

    def typed(self, reading: Reading, usual: Mapping[str, str | None], has_commas: bool) -> Typed:
        """`usual` has the decimal mark and the date order that the file's other columns prove."""
        shapes = self._shapes.keys()
        if not shapes:
            return self.text
        if shapes == {"boolean"}:
            return Typed("boolean", f"CAST({self._value} AS BOOLEAN)")
        if shapes <= _WITH_POINT or shapes <= _WITH_COMMA:
            mark = reading.decimal or self.decimal_mark()
            # Between commas, 1.234 is what every program writes for a little more than one.
            is_plain = has_commas and shapes <= {"whole", "point or thousands"} and usual["decimal"] != ","
            is_plain = is_plain or not shapes & _EITHER
            return self._number(mark or ("." if is_plain else usual["decimal"]))
        if shapes == {"instant"}:
            return self._if_valid(Typed("timestamp", f"TRY_CAST({self._value} AS TIMESTAMPTZ)"))
        if shapes == {"iso date"}:
            return self._if_valid(Typed("date", f"TRY_CAST({self._value} AS DATE)", spelling="yyyy-MM-dd"))
        if shapes <= _ISO:
            return self._if_valid(Typed("timestamp_ntz", f"TRY_CAST({self._value} AS TIMESTAMP)"))
        if shapes <= _DATES | _ISO:
            return self._date(reading.date_order, usual["order"])
        return self.text

    def _number(self, mark: str | None) -> Typed:
        shapes = self._shapes
        if mark is None:
            place, value = min(shapes[shape] for shape in shapes.keys() & _EITHER)
            raise self._ambiguous(
                place, value, "its mark may be for decimals or for thousands", 'decimal to "." or ","'
            )
        if not shapes.keys() <= (_WITH_POINT if mark == "." else _WITH_COMMA):
            return self.text
        odd = self._first(f"NOT regexp_full_match(v, '-?[0-9]*([{mark}][0-9]+)?')") or self._respelled
        number = self._value
        if odd or mark == ",":
            number = f"replace(regexp_replace({number}, '[^-+0-9a-zA-Z{mark}]', '', 'g'), ',', '.')"
        is_float = "float" in shapes
        survives = f"{_digits('n')} = {_digits('CAST(CAST(n AS DOUBLE) AS VARCHAR)')}"
        whole, scale, fits = self._ask(
            "SELECT max(length(ltrim(split_part(n, '.', 1), '+-'))), max(length(split_part(n, '.', 2))), "
            f"bool_and({survives if is_float else 'TRY_CAST(n AS BIGINT) IS NOT NULL'}) "
            f"FROM (SELECT {number} AS n FROM cells) WHERE n IS NOT NULL"
        )[0]
        if is_float:
            grouped = self._first("regexp_matches(v, '[^-+.0-9a-zA-Z]')") or self._respelled
            return Typed("double", f"CAST({number} AS DOUBLE)", grouped) if fits else self.text
        kind = "bigint" if fits and not scale else decimal_type(whole, scale)
        return Typed(kind, f"CAST({number} AS {kind})", odd, mark if scale else None) if kind else self.text

    def _date(self, stated: str | None, usual: str | None) -> Typed:
        fitting = self._fitting_orders()
        unclear = [self._shapes[shape] for shape in self._shapes.keys() & {"year last", "short year"}]
        if stated and unclear:
            if wrong := self._misfit(self._in_order(stated)):
                problem = f"{quoted(wrong[1])} in the column {self._name} is no date in the order {stated}."
                raise self._fault(wrong[0], f"{problem} Mend it, or change the option dateOrder.")
            fitting = [stated]
        elif fitting and "short year" in self._shapes:
            raise self._ambiguous(
                *self._shapes["short year"],
                "its year has two digits",
                'dateOrder to "dmy", "mdy" or "ymd", which reads years as 1969 to 2068',
            )
        elif unclear and len(fitting) > 1:
            if usual is None:
                why = "the day or the month may come first"
                raise self._ambiguous(*min(unclear), why, 'dateOrder to "dmy" or "mdy"')
            fitting = [usual]
        if not fitting:
            return self.text
        moment = self._in_order(fitting[0])
        _, example = min(self._shapes[shape] for shape in self._shapes.keys() & _DATES)
        if self._first("contains(v, ':')"):
            return Typed("timestamp_ntz", moment, example)
        between = example.strip(string.digits)[0]
        is_numeric = self._shapes.keys() in ({"year last"}, {"year first"})
        if is_numeric and not self._first(f"regexp_matches(v, '[^0-9{between}]')"):
            parts = (_JAVA_PARTS[part] for part in ("ymd" if "year first" in self._shapes else fitting[0]))
            return Typed("date", f"CAST({moment} AS DATE)", spelling=between.join(parts))
        return Typed("date", f"CAST({moment} AS DATE)", example)

    def _fitting_orders(self) -> list[str]:
        orders = ("dmy", "mdy", "ymd") if "short year" in self._shapes else ("dmy", "mdy")
        return [order for order in orders if not self._misfit(self._in_order(order))]

    def _in_order(self, order: str) -> str:
        short = "/".join(f"%{part}" for part in order)
        days = {
            "year first": ["%Y/%m/%d"],
            "year last": [short.replace("y", "Y")],
            "short year": [short],
            "named month": [
                day.replace("M", month)
                for day in ("%d %M %Y", "%d/%M/%Y", "%M %d, %Y", "%M %d %Y")
                for month in "bB"
            ],
        }
        cases = ""
        for shape in (shape for shape in _SHAPES if shape in self._shapes):
            formats = [day + clock for clock in _CLOCKS for day in days.get(shape, [])]
            moment = f"try_strptime(translate({self._value}, '-.', '//'), {formats})"
            moment = moment if formats else f"TRY_CAST({self._value} AS TIMESTAMP)"
            cases += f"WHEN regexp_full_match({self._value}, {literal(_SHAPES[shape])}) THEN {moment} "
        return f"CASE {cases} END"

    def _first(self, condition: str) -> str | None:
        found = self._ask(f"SELECT v FROM {self._values} WHERE {condition} LIMIT 1")
        return found[0][0] if found else None

    def _misfit(self, sql: str) -> tuple[int, str] | None:
        found = self._ask(
            f"SELECT place, {self._value} AS v FROM cells WHERE v IS NOT NULL AND ({sql}) IS NULL LIMIT 1"
        )
        return (found[0][0], found[0][1]) if found else None

    def _if_valid(self, typed: Typed) -> Typed:
        return self.text if self._misfit(typed.sql) else typed

    def _ambiguous(self, place: int, value: str, why: str, option: str) -> Failed:
        problem = f"{quoted(value)} in the column {self._name} is ambiguous: {why}."
        return self._fault(place, f"{problem} Set the option {option}.")


def _digits(number: str) -> str:
    return f"trim(replace(split_part(replace(lower({number}), 'inity', ''), 'e', 1), '.', ''), '+-0')"


def decimal_type(whole: int, scale: int) -> str | None:
    """Of two widths only, so that tomorrow's file gives the same type."""
    return next((f"decimal({width},{scale})" for width in (18, 38) if whole + scale <= width), None)
