"""Tokens, grants, and the one gate that every protocol stands behind."""
