"""Spark's own JDBC server for BI tools, with sign-in by hub token."""
