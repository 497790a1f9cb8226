"""Each fabric's Hive metastore: databases, tables, partitions and functions."""
