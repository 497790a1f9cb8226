"""What a running script has at hand."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from hub.client.connection import PAGE_INFO, Client
from hub.errors import Invalid, NotFound, quoted
from hub.workflows.language.statements import Command, Sql
from hub.workflows.reading import Load


@dataclass(frozen=True)
class Rows:
    # Each with its name, and its type if Spark gave it.
    columns: list[dict[str, str]]
    rows: Iterable[list[Any]]
    is_truncated: bool = False

    @classmethod
    def of(cls, columns: str, records: Iterable[Mapping[str, Any]]) -> "Rows":
        names = columns.split()
        rows = [[record.get(name) for name in names] for record in records]
        return cls([{"name": name, "type": ""} for name in names], rows)


class Engine(Protocol):
    """Where a script's SQL and loads run."""

    @property
    def schema(self) -> str: ...

    def use(self, schema: str) -> None: ...

    def sql(self, statement: Sql) -> Rows | None: ...

    def syntax_fault(self, statements: list[str]) -> dict[str, Any] | None: ...

    def load(self, load: Load) -> None: ...


@dataclass
class Context:
    client: Client
    fabric: str
    engine: Engine
    # Takes a line of progress.
    say: Callable[[str], None]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    project: str | None = None
    # Of a script task, as PROJECT/JOB.
    own_job: str | None = None
    # Gives the value for a `create secret`. Only a user's own machine has one.
    read_secret: Callable[[Command], str] | None = None

    def ask(self, operation: str, /, **variables: Any) -> Any:
        """The value of the operation's one root field."""
        (value,) = self.client.execute(operation, **variables).values()
        return value

    def change(self, mutation: str, given: Mapping[str, Any], fields: str = "id") -> Any:
        """For a mutation whose one argument is an input named after it."""
        declared = f"$input: {mutation[0].upper()}{mutation[1:]}Input!"
        return self.ask(f"mutation({declared}) {{ {mutation}(input: $input) {{ {fields} }} }}", input=given)

    def find(self, kind: str, name: str, fields: str = "id") -> dict[str, Any] | None:
        """`kind` is the entity's GraphQL type."""
        query = f"query($id: ID!) {{ entity(id: $id) {{ id name ... on {kind} {{ {fields} }} }} }}"
        found: dict[str, Any] | None = self.ask(query, id=f"{kind}:{name}")
        return found

    def require(self, kind: str, name: str, fields: str = "id") -> dict[str, Any]:
        if found := self.find(kind, name, fields):
            return found
        raise missing(kind, name)

    def each(
        self, plural: str, fields: str, within: tuple[str, str] | None = None
    ) -> Iterator[dict[str, Any]]:
        """Of the hub, or of the entity of that kind and name."""
        page = f"{plural}(first: 200, after: $after) {{ nodes {{ {fields} }} {PAGE_INFO} }}"
        if within:
            page = f'entity(id: "{self.require(*within)["id"]}") {{ ... on {within[0]} {{ {page} }} }}'
        return self.client.nodes(f"query($after: String) {{ {page} }}")

    def in_project(self, name: str, parts: int) -> str:
        """A job's or schedule's name, with the current project before it unless it has all its parts."""
        if name.count("/") + 1 == parts:
            return name
        if self.project is None:
            example = f"PROJECT.{name.replace('/', '.')}"
            raise Invalid(f"No project is in use. Write `use project NAME` first, or {example}.")
        return f"{self.project}/{name}"

    def job(self, command: Command) -> str:
        return self.in_project(command["JOB"], 2)

    def schedule(self, command: Command) -> str:
        return self.in_project(command["SCHEDULE"], 3)

    def table(self, name: str) -> str:
        return (name if "." in name else f"{self.engine.schema}.{name}").lower()


def missing(kind: str, name: str) -> NotFound:
    noun = {"DataSource": "data source", "PhysicalDataset": "table"}.get(kind, kind.lower())
    return NotFound(f"There is no {noun} {quoted(name)} that you may see. Check its name, and your grants.")
