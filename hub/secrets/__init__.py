"""Encryption, with a key that is kept apart from the database."""
