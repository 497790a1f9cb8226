"""Where things are in a project's repository."""

WORKFLOWS = "workflows"
SCHEMAS = "schemas"
SHARED_MODULES = "lib"


def folder_of(workflow: str) -> str:
    return f"{WORKFLOWS}/{workflow}"


def schema_file(dataset: str) -> str:
    return f"{SCHEMAS}/{dataset}.toml"
