"""A stream's view in a stock Spark that lives on, with its cache of relations."""

import pytest

from tests.support.jobs import FakeAgent
from tests.support.layers import COUNT_BY_URL, FakeWriter, helper_of, layers, page_view
from tests.support.streams import Stream


def test_stock_spark_follows_segments_and_definitions_and_cannot_write(hub, admin, spark, spark_fabric):
    agent, stream = FakeAgent(hub, spark_fabric), Stream(admin, spark_fabric.name)
    writer = FakeWriter(agent, view := stream.view("by_url", COUNT_BY_URL))

    def rows():
        return [row.asDict() for row in spark.sql(f"SELECT * FROM {view}").collect()]

    assert rows() == []
    for count, purpose in enumerate(["speed", "speed", "incremental"], 1):
        stream.append([page_view(count)])
        assert writer.do(purpose)
        assert rows() == [{"url": "/", "views": count}]
    stream.view("by_url", "SELECT url AS `Page, path`, count(*) * 2 AS Twice FROM {stream} GROUP BY url")
    assert writer.do("incremental")
    helper = ".".join(helper_of(spark_fabric.connect(), view))
    with pytest.raises(Exception, match=r"(?i)only its layers"):
        spark.sql(f"INSERT OVERWRITE {helper} VALUES ('/', 9, 'x')")
    assert rows() == [{"Page, path": "/", "Twice": 6}]
    layers(admin, stream, view, "stop")
    agent.finish(writer.assignment, "stopped")
