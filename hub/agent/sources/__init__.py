"""Data sources as an agent reaches them."""
