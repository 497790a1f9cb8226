"""Stock Spark, with no agent, and a table that is mapped to a database."""

import pytest

from tests.support.access import lifecycle
from tests.support.mapping import Place


def test_it_is_listed_described_and_dropped_and_says_how_to_read_it(hub, spark, spark_fabric):
    place = Place(hub, spark_fabric)
    place.map(place.source())
    lifecycle(hub.admin, "delete", f"agent:{spark_fabric.name}/{place.agent.name}")
    name = f"{place.db}.t"
    assert [table.name for table in spark.catalog.listTables(place.db) if not table.isTemporary] == ["t"]
    assert [tuple(row) for row in spark.sql(f"DESCRIBE {name}").collect()] == [("id", "int", None)]
    for statement in (f"SELECT * FROM {name}", f"INSERT OVERWRITE {name} VALUES (1)"):
        with pytest.raises(Exception, match=r"mapped to a database\. Read it through Weft"):
            spark.sql(statement)
    spark.sql(f"DROP TABLE {name}")
    assert not spark.catalog.tableExists(name)
