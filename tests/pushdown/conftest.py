import pytest


@pytest.fixture(scope="session")
def platform_database(postgres):
    """Makes databases that sort as people do, which Spark does not."""

    def make(setup=""):
        name = f"platform_{len(postgres.sql('postgres', 'SELECT 1 FROM pg_database'))}"
        postgres.sql(
            "postgres", f"CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'"
        )
        postgres.sql(name, setup)
        return name

    return make
