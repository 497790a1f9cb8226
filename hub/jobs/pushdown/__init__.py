"""The hub's part in a workflow that runs on a platform."""
