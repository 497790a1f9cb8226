"""Runs a script's statements in order, until one fails."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hub.errors import HubError, Invalid
from hub.script import access, jobs, places, runs, schedules, sources, tables
from hub.script.context import Context, Rows
from hub.workflows.faults import Fault
from hub.workflows.language.forms import FORMS
from hub.workflows.language.parsing import parse
from hub.workflows.language.statements import Command, Sql

_OTHERWISE_NAMED = {
    "grant": "change_grant",
    "revoke": "change_grant",
    "add_nested_job": "add_task",
    "add_workflow": "add_task",
}
_FUNCTIONS = {
    name: function
    for module in (access, jobs, places, runs, schedules, sources, tables)
    for name, function in vars(module).items()
}
# Each action is done by the function of its name.
_ACTIONS: dict[str, Callable[[Context, Command], Rows | None]] = {
    action: _FUNCTIONS[_OTHERWISE_NAMED.get(action, action)] for action in FORMS
}
_PARSERS_SETTINGS = re.compile(r"(?is)set\b.*\b(ansi|parser|legacy|scripting|substitute)\b")


class Interpreter:
    """The current schema and project, and temporary views, last from one script to the next."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._parser_is_changed = False

    def run(self, path: str, text: str) -> Iterator[Rows]:
        """The rows of each statement that gives any. A failure is a HubError that says where it arose."""
        try:
            statements = parse(path, text)
            self._ask_sparks_parser(statements)
        except Fault as fault:
            raise Invalid(str(fault)) from None
        for command in (one for one in statements if isinstance(one, Command)):
            with _failing_at(command):
                schedules.check_expression(self.context, command)
        for statement in statements:
            with _failing_at(statement):
                rows = self._run(statement)
            if rows:
                yield rows

    def _run(self, statement: Command | Sql) -> Rows | None:
        if isinstance(statement, Command):
            return _ACTIONS[statement.action](self.context, statement)
        return self.context.engine.sql(statement)

    def _ask_sparks_parser(self, statements: list[Command | Sql]) -> None:
        """About the SQL that it will read just so when its turn comes."""
        markers = [f":{name}" for name in self.context.parameters]
        sure: list[Sql] = []
        for statement in (one for one in statements if isinstance(one, Sql)):
            self._parser_is_changed |= bool(_PARSERS_SETTINGS.match(statement.text))
            if not self._parser_is_changed and not any(marker in statement.text for marker in markers):
                sure.append(statement)
        # The first statement fails before anything has run anyway.
        if sure in ([], statements[:1]):
            return
        if found := self.context.engine.syntax_fault([statement.text for statement in sure]):
            raise sure[found["statement"]].fault(found["line"], found["column"], found["message"])


@contextmanager
def _failing_at(statement: Command | Sql) -> Iterator[None]:
    try:
        yield
    except (HubError, Fault) as error:
        kind = type(error) if isinstance(error, HubError) else Invalid
        raise kind(f"{statement.place}: {error}") from error.__cause__
