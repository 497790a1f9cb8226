"""The code that runs inside Spark, and knows the hub only as a Hive metastore.

Artifacts carry it to clusters, so it needs nothing but PySpark 3.5 or 4, and Python 3.9.
"""
