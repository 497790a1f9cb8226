"""Compiles a workflow's Spark SQL to a database's dialect, or refuses.

Only listed constructs are translated. Each is typed by Spark's rules first, and then spelled so that the
database gives Spark's value or fails.
"""
