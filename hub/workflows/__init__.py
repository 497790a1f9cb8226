"""Reads and checks the workflows of a repository. It touches neither the hub nor Spark."""
