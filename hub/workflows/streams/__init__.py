"""What a repository says about its streams, read and checked with no hub."""
