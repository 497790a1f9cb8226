"""The code that runs inside Spark. It needs PySpark alone, and knows the hub only as a Hive metastore."""
