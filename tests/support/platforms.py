"""Workflows that are compiled for a platform."""

from hub.workflows.plans import plan_of
from hub.workflows.workflow import read_workflow


def workflow_files(steps, definition, name="w"):
    files = {f"workflows/{name}/steps/{step}.sql": text for step, text in steps.items()}
    return files | {f"workflows/{name}/workflow.toml": definition}


def plan_for(sql, parameters="", output=""):
    """Its one step is `out`, which is stored as lab.out."""
    definition = f'[parameters]\n{parameters}\n[outputs.out]\ndataset = "lab.out"\n{output}'
    files = workflow_files({"out": sql}, definition)
    return plan_of(read_workflow("w", {path: text.encode() for path, text in files.items()}), None)
