"""The dialects. What each can say is in spellings.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from hub.errors import Invalid, quoted
from hub.workflows.pushdown.types import Type, Untranslatable

TITLES = {
    "postgres": "PostgreSQL",
    "duckdb": "DuckDB",
    "snowflake": "Snowflake",
    "bigquery": "BigQuery",
    "redshift": "Redshift",
    "teradata": "Teradata",
}
RUNNABLE = ("postgres", "duckdb")
# PostgreSQL cuts longer names short.
LONGEST_NAME = 63
# A spelling may repeat an operand, so nesting multiplies the text.
_LONGEST_SQL = 2**20
_REMEDIES = {
    "dividing decimals": "Cast to double first",
    "DISTINCT over strings": "Use GROUP BY",
    "a default window frame": "Give the window ROWS",
    "a default for lag or lead": "Use coalesce()",
}


@dataclass(frozen=True)
class Dialect:
    name: str
    spellings: dict[str, str]

    def __str__(self) -> str:
        return TITLES[self.name]

    def spell(self, what: str, *operands: object) -> str:
        if what not in self.spellings:
            remedy = _REMEDIES.get(what, "Write it another way")
            raise Untranslatable(f"{what} has no faithful translation. {remedy}")
        return bounded(self.spellings[what].format(*operands))

    def type_name(self, type_: Type) -> str:
        if type_.name not in self.spellings:
            raise Untranslatable(f"the type {type_} has no faithful translation. Leave the value out")
        return self.spell(type_.name, type_.precision, type_.scale)

    def cast(self, sql: str, type_: Type) -> str:
        return f"CAST({sql} AS {self.type_name(type_)})"

    def quote(self, *names: str) -> str:
        for name in names:
            if not name.isprintable() or not 0 < len(name.encode()) <= LONGEST_NAME:
                raise Untranslatable(
                    f"the name {quoted(name)} is not of 1 to {LONGEST_NAME} printable bytes. Choose another"
                )
        return ".".join(self.write(exp.to_identifier(name, quoted=True)) for name in names)

    def own_name(self, *names: str) -> str:
        """Of what Weft makes: in the case in which users can write it without quotes."""
        return self.quote(*(name.upper() if self.name == "snowflake" else name.lower() for name in names))

    def text(self, value: str) -> str:
        """On one line, since queries are indented."""
        if "\0" in value:
            raise Untranslatable("a string cannot hold NUL there. Leave it out")
        lines = [self.write(exp.Literal.string(line)) for line in value.split("\n")]
        return lines[0] if len(lines) == 1 else f"({' || CHR(10) || '.join(lines)})"

    def write(self, tree: exp.Expr) -> str:
        try:
            return bounded(tree.sql(self.name, pretty=True, unsupported_level=ErrorLevel.RAISE))
        except UnsupportedError as error:
            raise Untranslatable(f"{error}. Write it another way") from None


def bounded(sql: str) -> str:
    if len(sql) > _LONGEST_SQL:
        raise Untranslatable(f"its translation is over {_LONGEST_SQL:,} characters. Split it into steps")
    return sql


@cache
def dialect_named(name: str) -> Dialect:
    name = name.lower().replace("postgresql", "postgres")
    if name not in TITLES:
        raise Invalid(f"There is no dialect {quoted(name)}. Name one of: {', '.join(TITLES)}.")
    tables = tomllib.loads(files(__package__).joinpath("spellings.toml").read_text(encoding="utf-8"))
    merged = tables["standard"] | (tables["postgres-like"] if name in RUNNABLE else {}) | tables[name]
    return Dialect(name, {what: spelling for what, spelling in merged.items() if spelling is not False})
