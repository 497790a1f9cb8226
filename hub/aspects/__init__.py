"""Aspects: the JSON documents that hang off entities."""
