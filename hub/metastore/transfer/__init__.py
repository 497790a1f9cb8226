"""Copies metadata between a fabric and another Hive metastore. It touches no data."""
