"""`weft check`: whether facts, current state, derived data and Git agree."""
