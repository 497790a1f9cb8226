"""Which column a name means, by Spark's rules. The translation names every column by its table."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlglot import exp

from hub.errors import quoted
from hub.workflows.pushdown.dialects import Dialect
from hub.workflows.pushdown.types import Type, Untranslatable
from hub.workflows.pushdown.values import Value


@dataclass(frozen=True)
class Field:
    # As it was written. Empty for an expression with no alias.
    name: str
    type: Type


@dataclass(frozen=True)
class Relation:
    """A table's name, or a query."""

    sql: str
    fields: list[Field]
    is_query: bool = True
    # Of a table: gets the name of each field that is read.
    used: set[str] = field(default_factory=set)

    def column_name(self, dialect: Dialect, number: int) -> str:
        name = self.fields[number].name.lower()
        is_own = name and sum(other.name.lower() == name for other in self.fields) == 1
        return dialect.own_name(name if is_own else f"weft_column_{number + 1}")


@dataclass(frozen=True)
class Column:
    name: str
    # Called only if it is read, so a table may have other columns of any type.
    read: Callable[[], Value]
    # Each way to name its table.
    tables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scope:
    dialect: Dialect
    # The step's own text, and its parameters.
    text: str
    parameter: Callable[[str], Value]
    subquery: Callable[[exp.Expr, "Scope"], Relation]
    # What a bare name or `*` reaches, and what `table.name` does. They differ after USING.
    columns: list[Column] = field(default_factory=list)
    qualified: list[Column] = field(default_factory=list)
    # Items of the SELECT list: those that go before columns, and those that come after them.
    preferred: list[Column] = field(default_factory=list)
    aliases: list[Column] = field(default_factory=list)
    windows: dict[str, exp.Expr] = field(default_factory=dict)
    common_tables: dict[str, Relation] = field(default_factory=dict)
    outer: "Scope | None" = None

    def of_table(self, table: str) -> list[Column]:
        return [column for column in self.qualified if table in column.tables]

    def find(self, table: str, name: str) -> Column:
        for layer in [self.of_table(table)] if table else [self.preferred, self.columns, self.aliases]:
            found = [column for column in layer if column.name.lower() == name]
            if len({column.read() for column in found}) > 1:
                raise Untranslatable(f"{quoted(name)} is ambiguous. Name its table")
            if found:
                return found[0]
        if self.outer:
            return self.outer.find(table, name)
        if name in ("current_date", "current_timestamp"):
            raise Untranslatable(f"{name} would come from the platform's clock. Use a parameter")
        raise Untranslatable(f"there is no column {quoted(f'{table}.{name}'.lstrip('.'))}. Check the name")

    def written(self, identifier: exp.Expr) -> str:
        """The parsed step has names in lower case."""
        text = self.text[identifier.meta.get("start", 0) : identifier.meta.get("end", 0) + 1].strip("`")
        return text if text.lower() == identifier.name else identifier.name
