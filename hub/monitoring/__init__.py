"""What a process tells its operator: log lines and counts."""
