"""Entities, and the log of facts that every change appends to."""
