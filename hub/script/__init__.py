"""Runs the command language, as a client of GraphQL. It knows nothing of terminals."""
