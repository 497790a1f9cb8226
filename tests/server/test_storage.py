import asyncio

from hypothesis import given
from hypothesis import strategies as st

import hub.server.serve  # noqa: F401 - declares every table
from hub.db import text
from hub.db.database import Database
from hub.db.metadata import metadata
from hub.db.migrate import migrate
from tests.support.hubs import run_sql

SHAPE = """
    SELECT format('%s.%s %s %s %s %s %s', table_name, column_name, udt_name, is_nullable, column_default,
                  collation_name, generation_expression)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace
"""
AWKWARD_TEXT = st.text(alphabet='\x00\x01\x02\\u012a"é')


def test_the_migrations_make_the_tables_that_the_code_declares(new_database_url):
    migrated, declared = new_database_url(), new_database_url()

    async def build():
        databases = Database(migrated), Database(declared)
        await migrate(databases[0])
        async with databases[1].transaction() as connection:
            await connection.run_sync(metadata.create_all)
        for database in databases:
            await database.close()

    asyncio.run(build())
    shapes = [
        {row[0] for row in run_sql(url, SHAPE) if "alembic" not in row[0]} for url in (migrated, declared)
    ]
    assert shapes[0] == shapes[1]


@given(st.dictionaries(AWKWARD_TEXT, st.lists(AWKWARD_TEXT)))
def test_any_text_survives_the_stored_form_of_json(document):
    stored = text.dump_json(document)
    assert r"\u0000" not in stored.replace("\\\\", "")
    assert text.load_json(stored) == document


@given(AWKWARD_TEXT, AWKWARD_TEXT)
def test_escaping_keeps_the_order_of_text(first, second):
    assert (text.escape(first) < text.escape(second)) == (first < second)
