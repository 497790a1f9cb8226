"""The Hive metastore protocol: Thrift, binary and unframed, on one port for each fabric."""
