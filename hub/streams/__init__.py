"""Streams: immutable facts on each fabric, and the views that are kept of them."""
