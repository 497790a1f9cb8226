"""Encryption and certificates, with keys that are kept apart from the database."""
