"""The entry point."""

import signal
import sys

import typer

from hub.cli import demo, run, serve
from hub.errors import HubError

app = typer.Typer(
    help="Weft: a metastore, catalog, Git host and job controller on one Postgres.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(demo.demo)
app.command()(run.run)


def main() -> None:
    # Ends like Ctrl-C, so that temporary folders and Spark are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="weft")
    except HubError as error:
        sys.exit(f"{error.code}: {error}")
