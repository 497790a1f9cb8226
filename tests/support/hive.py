"""A stock Thrift client for a fabric's metastore, and the structs that tests send it."""

from pathlib import Path
from urllib.parse import urlsplit

from hive_metastore import ThriftHiveMetastore
from hive_metastore.ttypes import Database, FieldSchema, Partition, SerDeInfo, StorageDescriptor, Table
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport import TSocket, TTransport

from tests.support.hubs import unique


class Fabric:
    def __init__(self, hub, **options):
        self.hub, self.name = hub, unique("fabric")
        create = "mutation($input: CreateFabricInput!) { createFabric(input: $input) { id metastoreUri warehouse } }"
        made = hub.admin(create, input={"name": self.name} | options)
        self.id, self.uri, self.warehouse = made["id"], made["metastoreUri"], folder(made["warehouse"])
        self.port = urlsplit(self.uri).port

    def connect(self, token=None):
        client = connect(self.port)
        if token:
            client.set_ugi("anyone", ["staff", token])
        return client

    def find(self, name, api=None):
        return (api or self.hub.admin).do("FindTable", fabric=self.name, name=name)


def connect(port, host="127.0.0.1"):
    transport = TTransport.TBufferedTransport(TSocket.TSocket(host, port), 2**16)
    transport.open()
    return ThriftHiveMetastore.Client(TBinaryProtocolAccelerated(transport))


def folder(location):
    return Path(location.removeprefix("file:"))


def new_database(client, location=None):
    name = unique("db")
    client.create_database(Database(name, locationUri=location))
    return name


def fields(text):
    return [FieldSchema(*column.split()) for column in text.split(",") if column]


def descriptor(columns="id int", location=None):
    serde = SerDeInfo(None, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", {})
    return StorageDescriptor(fields(columns), location and str(location), "in", "out", serdeInfo=serde)


def table(database, name, columns="id int", keys="", location=None, kind="MANAGED_TABLE", parameters=None):
    sd = descriptor(columns, location)
    return Table(name, database, sd=sd, partitionKeys=fields(keys), tableType=kind, parameters=parameters)


def partition(database, name, *values, location=None):
    return Partition(list(values), database, name, sd=descriptor(location=location))


def put_file(location, name="part-0"):
    file = folder(str(location)) / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("rows")
    return file


def rename(client, database, name, new_name, new_database=None):
    renamed = client.get_table(database, name)
    renamed.tableName, renamed.dbName = new_name, new_database or database
    client.alter_table(database, name, renamed)
    return client.get_table(renamed.dbName, new_name)
