"""Reads and writes of entities and aspects, behind the gate."""
