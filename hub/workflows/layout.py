"""Where things are in a project's repository."""

WORKFLOWS = "workflows"


def folder_of(workflow: str) -> str:
    return f"{WORKFLOWS}/{workflow}"
