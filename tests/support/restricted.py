"""Tables as Spark stores them, for someone to store over Thrift."""

import json

from hive_metastore.ttypes import SerDeInfo, StorageDescriptor, Table

from tests.support.hive import fields

PROVIDER, SCHEMA = "spark.sql.sources.provider", "spark.sql.sources.schema"


def schema(kind="string", **metadata):
    field = {"name": "value", "type": kind, "nullable": True, "metadata": metadata}
    return json.dumps({"type": "struct", "fields": [field]})


def files_table(database, name, folder, provider="text", keys="", parameters=None, **options):
    serde = SerDeInfo(None, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", {"path": f"file:{folder}"})
    serde.parameters |= options
    formats = (
        "org.apache.hadoop.mapred.SequenceFileInputFormat",
        "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
    )
    sd = StorageDescriptor(fields("value string"), f"file:{folder}", *formats, serdeInfo=serde)
    parameters = {PROVIDER: provider, SCHEMA: schema()} | (parameters or {})
    return Table(
        name, database, sd=sd, partitionKeys=fields(keys), tableType="EXTERNAL_TABLE", parameters=parameters
    )


def view(database, name, text, parameters=None):
    parameters = {"view.query.out.numCols": "1", "view.query.out.col.0": "value"} | (parameters or {})
    sd = StorageDescriptor(fields("value string"))
    return Table(
        name, database, sd=sd, tableType="VIRTUAL_VIEW", viewExpandedText=text, parameters=parameters
    )
