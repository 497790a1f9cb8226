"""Talks to a hub over HTTP. It needs neither Postgres nor Java."""

from hub.client.connection import Client

__all__ = ["Client"]
