"""Runs a script's SQL and loads as errands, on an agent of the fabric."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hub.client import errands
from hub.client.connection import Client
from hub.errors import Invalid
from hub.script.context import Rows
from hub.script.replay import Replay
from hub.workflows.language.statements import Sql
from hub.workflows.reading import Load

_DEFAULT = "default"
# By default Spark cuts times to milliseconds.
_EXACT = """map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX',
    'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"""
_DECLARES = re.compile(r"DECLARE (?:OR REPLACE )?(?:VAR |VARIABLE )?((?:\S+ [,.] )*\S+)")
_ASSIGNS = re.compile(
    r"SET VAR(IABLE)? [^=.]|EXECUTE IMMEDIATE .* INTO \S+( [,.] \S+)*( USING |$)", re.DOTALL
)
_DROPS_SCHEMA = re.compile(r"DROP (?:DATABASE|NAMESPACE|SCHEMA) (?:IF EXISTS )?`?(\w+)")


@dataclass
class RemoteEngine:
    client: Client
    fabric: str
    say: Callable[[str], None]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    schema: str = _DEFAULT
    # The most rows of a query. Without it, a result past the hub's limit is an error.
    max_rows: int | None = None
    _replay: Replay = field(default_factory=Replay)

    def use(self, schema: str) -> None:
        self.schema = schema

    def sql(self, statement: Sql) -> Rows | None:
        spelled = " ".join(statement.words)
        if statement.words[0] == "USE":
            self._follow_use(statement)
            return None
        if (declared := _DECLARES.match(spelled)) or _ASSIGNS.match(spelled):
            names = declared[1].replace("`", "").split(" , ") if declared else []
            self._follow_variables(statement, [name.rpartition(" . ")[2] for name in names])
            return None
        self._refuse_assignments_in_a_block(statement, spelled)
        query = self._run(statement.text, maxRows=self.max_rows)
        self._replay.note(statement, self.schema)
        if (dropped := _DROPS_SCHEMA.match(spelled)) and dropped[1].lower() == self.schema:
            self.schema = _DEFAULT
        if not query["columns"]:
            return None
        return Rows(query["columns"], errands.rows_of(self.client, query), query["isTruncated"])

    def syntax_fault(self, statements: list[str]) -> dict[str, Any] | None:
        mutation = """mutation($fabric: String!, $statements: [String!]!) {
            checkSqlSyntax(fabric: $fabric, statements: $statements) { id } }"""
        answer = errands.run(self.client, mutation, fabric=self.fabric, statements=statements)["answer"]
        return dict(answer["fault"]) if answer["fault"] else None

    def load(self, load: Load) -> None:
        given = load.model_dump(mode="json", by_alias=True, exclude_unset=True) | {"fabric": self.fabric}
        origin = "Url" if load.url else "Files"
        mutation = f"mutation($input: Save{origin}Input!) {{ save{origin}(input: $input) {{ id }} }}"
        saved = errands.run(self.client, mutation, input=given)["answer"]
        for note in saved["notes"]:
            self.say(note)
        self.say(f"Saved {saved['table']}: {saved['rowCount']} rows")

    def _run(self, text: str, after: str = "", **more: Any) -> dict[str, Any]:
        """`after` is a statement to run just before it."""
        setup = self._replay.setup_for(f"{after} {text}", self.schema)
        sql = f"{after}\n;{text}" if after else text
        given = {"database": self.schema, "parameters": dict(self.parameters), "setup": setup}
        return errands.run_sql(self.client, self.fabric, sql, **given, **more)

    def _follow_use(self, statement: Sql) -> None:
        query = self._run("SELECT current_catalog(), current_schema()", statement.text)
        ((catalog, schema),) = query["rows"]["nodes"]
        if catalog != "spark_catalog":
            raise Invalid(f"A script stays in the fabric's own catalog. Write {catalog} before each name.")
        self.schema = schema.lower()

    def _follow_variables(self, statement: Sql, declared: list[str]) -> None:
        names = declared or self._replay.variables
        columns = (
            f"typeof(session.`{name}`), hex(to_json(array(session.`{name}`), {_EXACT}))" for name in names
        )
        (row,) = self._run(f"SELECT {', '.join(columns) or 1}", statement.text)["rows"]["nodes"]
        for name, kind, in_hex in zip(names, row[::2], row[1::2], strict=False):
            value = f"get(from_json(CAST(X'{in_hex}' AS STRING), 'array<{kind}>', {_EXACT}), 0)"
            self._replay.keep_variable(name, kind, value, is_new=bool(declared))

    def _refuse_assignments_in_a_block(self, statement: Sql, spelled: str) -> None:
        for name in self._replay.variables if {"BEGIN", "EXECUTE"} & {*statement.words[:3]} else ():
            assigns = rf"\b(SET|VAR|VARIABLE|INTO) (\( )?(\S+ [,.] )*`?{re.escape(name)}\b"
            if re.search(assigns, spelled) and f"DECLARE {name} " not in spelled:
                raise Invalid(
                    f"The value that this statement gives {name.lower()} would end with it. "
                    "Use a SET VAR of its own, or run this as a script task."
                )
