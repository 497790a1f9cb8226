"""Errands: single pieces of work for an agent, outside any job, such as a query."""
