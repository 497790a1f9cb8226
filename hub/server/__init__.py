"""Wires the layers together into a running hub."""
