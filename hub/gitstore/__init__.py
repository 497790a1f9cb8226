"""Bare Git repositories: read and written with pygit2, and served with git itself."""
