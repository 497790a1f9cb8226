"""Where the hub may send requests of its own."""
