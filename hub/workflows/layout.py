"""Where things are in a project's repository."""

import re

WORKFLOWS = "workflows"
JOBS = "jobs"
STREAMS = "streams"
NOTEBOOKS = "notebooks"
SCHEMAS = "schemas"
SHARED_MODULES = "lib"


def folder_of(workflow: str) -> str:
    return f"{WORKFLOWS}/{workflow}"


def schema_file(dataset: str) -> str:
    return f"{SCHEMAS}/{dataset}.toml"


def job_file(job: str) -> str:
    return f"{JOBS}/{job}.toml"


def notebook_file(notebook: str) -> str:
    return f"{NOTEBOOKS}/{notebook}.notebook"


def notebook_named(path: str) -> str | None:
    found = re.fullmatch(rf"{NOTEBOOKS}/(\w[\w-]{{0,99}})\.notebook", path, re.ASCII)
    return found[1] if found else None


def job_named(path: str) -> str | None:
    found = re.fullmatch(rf"{JOBS}/(\w[\w-]{{0,99}})\.toml", path, re.ASCII)
    return found[1] if found else None
