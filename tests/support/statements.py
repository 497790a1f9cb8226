"""Counts the SQL statements behind a GraphQL query, by running it in this process on a hub's database."""

import asyncio

from sqlalchemy import Engine, event

from hub.access import tokens
from hub.db.database import Database
from hub.graphql.context import Context
from hub.graphql.schema import build_schema
from hub.server.wiring import wire
from hub.settings import Settings


def count_statements(api, query, **variables):
    statements = []

    def note(*arguments):
        statements.append(arguments[2])

    async def run():
        database = Database(api.hub.database_url)
        services = wire(Settings(home=api.hub.home), database, None)
        context = Context(services, await tokens.sign_in(database, api.token), "")
        event.listen(Engine, "before_cursor_execute", note)
        try:
            return await build_schema().execute(query, variables, context)
        finally:
            event.remove(Engine, "before_cursor_execute", note)
            await database.close()

    assert asyncio.run(run()).errors is None
    return len(statements)
