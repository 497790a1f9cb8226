"""The two jobs that keep a stream's views, which are committed with its first view."""

import hashlib
from typing import Literal

from hub.workflows.layout import job_file

Layer = Literal["speed", "batch"]

_LONGEST_STEM = 94


def job_name(stream: str, layer: Layer) -> str:
    stem = stream.replace(".", "-")
    if len(stem) > _LONGEST_STEM:
        stem = f"{stem[: _LONGEST_STEM - 8]}{hashlib.sha256(stream.encode()).hexdigest()[:8]}"
    return f"{stem}-{layer}"


def job_files(stream: str) -> dict[str, str]:
    """By their paths. One that is there already is left as it is, since users may set its cluster."""
    speed = f"""description = "Keeps the views of {stream} current. The hub starts it."
max_concurrent_runs = 100  # One for each user who has started a view.

[[tasks]]
name = "speed"
speed = "{stream}"
"""
    batch = f"""description = "Recomputes the batch views of {stream}."

[parameters]
view = ""  # By default, all of them.
full = false

[[tasks]]
name = "batch"
batch = "{stream}"
"""
    return {job_file(job_name(stream, "speed")): speed, job_file(job_name(stream, "batch")): batch}
