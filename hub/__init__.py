"""Weft: a metastore, catalog, Git host and job controller on one Postgres."""
