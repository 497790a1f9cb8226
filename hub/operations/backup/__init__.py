"""`weft backup` and `weft restore`."""
