"""`weft run`."""

from pathlib import Path
from typing import Annotated

import typer

from hub.cli.api import names_of
from hub.cli.output import AsJson, progress, show_rows


def run(
    workflow: Annotated[str, typer.Argument(help="The name of a folder in workflows/.")],
    fabric: Annotated[
        str,
        typer.Option(help="The fabric whose tables it reads and writes.", autocompletion=names_of("fabric")),
    ],
    as_json: AsJson = False,
) -> None:
    """Run a workflow of the clone that you are in, on a local Spark."""
    from hub.client import Client
    from hub.client.local_spark import run_on_fabric
    from hub.runtime.job import Job
    from hub.workflows.layout import WORKFLOWS
    from hub.workflows.plan import compile_plan

    here = Path.cwd()
    checkout = next((folder for folder in (here, *here.parents) if (folder / WORKFLOWS).is_dir()), here)
    plan = compile_plan(checkout, workflow, fabric)
    with Client() as client:
        progress(f"Running {workflow} on {fabric}: {', '.join(plan.steps)}.")
        outcome = run_on_fabric(client, fabric, Job([plan]))
    written = [{"dataset": dataset, "rows": rows} for dataset, rows in outcome.rows_written.items()]
    show_rows(written, as_json)
