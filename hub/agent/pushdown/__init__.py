"""Runs a compiled workflow in a database, and moves the rows that are elsewhere."""
