"""Data sources, the tables that are mapped to them, and which agents reach them."""
