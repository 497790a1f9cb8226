"""Previews and tests of a workflow named w."""

DEFINITION = '[outputs.a]\ndataset = "out.a"\n'


def workflow_files(definition=DEFINITION, **sql_steps):
    steps = {f"workflows/w/steps/{name}.sql": text for name, text in sql_steps.items()}
    return steps | {"workflows/w/workflow.toml": definition}


def send_draft(api, mutation, project, fabric, files=None, **more):
    """The errand's id."""
    kind = mutation[0].upper() + mutation[1:]
    changes = [{"path": path, "content": content} for path, content in (files or {}).items()]
    wanted = {"project": project.name, "workflow": "w", "fabric": fabric.name, "files": changes} | more
    return api(f"mutation($input: {kind}Input!) {{ {mutation}(input: $input) {{ id }} }}", input=wanted)["id"]
