"""Reads a view by key and time range from its segments, without Spark."""
