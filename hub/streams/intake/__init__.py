"""What an append does in a worker process: reading, checking, hashing, sorting and writing facts."""
