"""`weft sql`, and `weft errand` for what has been sent."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hub.cli.api import Limit, OnFabric, ask, each_node, group, read_text
from hub.cli.jobs import Parameters, as_parameters
from hub.cli.output import AsJson, as_text, print_grid, progress, show_record, show_rows
from hub.errors import NotFound

if TYPE_CHECKING:
    from hub.client import Client

errand = group("errand", "Queries, loads and other single pieces of work for an agent.")

_ROWS_SHOWN = 1000
_ENDINGS = (".csv", ".jsonl")
_ERRAND = "id kind fabric { name } user { name } status queuedAt endedAt"


def _export_file(file: Path | None) -> Path | None:
    if file and file.suffix.lower() not in _ENDINGS:
        raise typer.BadParameter(f"Its name must end in {' or '.join(_ENDINGS)}.")
    if file and not file.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {file.parent}.")
    return file


ErrandId = Annotated[str, typer.Argument(metavar="ERRAND", help="Its number.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", dir_okay=False, callback=_export_file, help="Save them as .csv or .jsonl."
    ),
]


def sql(
    text: Annotated[str, typer.Argument(help="Spark SQL, @FILE, or - for standard input.")],
    fabric: OnFabric,
    schema: Annotated[str | None, typer.Option(help="The current database.")] = None,
    param: Parameters = None,
    cluster: Annotated[str | None, typer.Option(help="Another than the default one.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, help=f"At most this many rows. A table shows {_ROWS_SHOWN} by default."),
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    output: Output = None,
) -> None:
    """Run SQL on a fabric's Spark, and print the last statement's rows."""
    from hub.client import Client, errands

    is_table = not _is_exported(as_json, as_csv, output)
    given = {"database": schema, "parameters": as_parameters(param), "cluster": cluster}
    with Client() as client:
        most = _ROWS_SHOWN if is_table and limit is None else limit
        query = errands.run_sql(client, fabric, read_text(text), maxRows=most, **given)
        _show_result(client, query, as_json, as_csv, output)


@errand.command("list")
def list_errands(limit: Limit = 20, as_json: AsJson = False) -> None:
    """List your errands of the last day, newest first. An admin sees everyone's."""
    query = f"query($after: String) {{ errands(after: $after) {{ nodes {{ {_ERRAND} text }} PAGE_INFO }} }}"
    show_rows(each_node(query, limit), as_json, hidden=())


@errand.command()
def show(number: ErrandId, as_json: AsJson = False) -> None:
    """Show an errand, with its error and log."""
    found = ask(f"query($id: ID!) {{ errand(id: $id) {{ {_ERRAND} text error log }} }}", id=number)
    if found is None:
        raise NotFound(f"There is no errand {number} of yours. List them with `weft errand list`.")
    log = "" if as_json else found.pop("log")
    show_record(found, as_json)
    for line in log.splitlines():
        print(as_text(line.expandtabs()))


@errand.command()
def rows(number: ErrandId, as_json: AsJson = False, as_csv: AsCsv = False, output: Output = None) -> None:
    """Print a query's rows again, or save them. It waits for one that has not ended."""
    from hub.client import Client, errands

    _is_exported(as_json, as_csv, output)
    with Client() as client:
        if (query := errands.wait_for(client, number))["columns"] is None:
            raise NotFound(f"The errand {number} is no query, and has no rows.")
        _show_result(client, query, as_json, as_csv, output)


@errand.command()
def cancel(number: ErrandId, as_json: AsJson = False) -> None:
    """Stop an errand."""
    show_record(
        ask(f"mutation($id: ID!) {{ cancelErrand(errand: $id) {{ {_ERRAND} }} }}", id=number), as_json
    )


def print_result(columns: list[dict[str, str]], rows: Iterable[list[Any]], as_json: bool) -> None:
    """A table for people, or one array of objects."""
    from hub.workflows.queries import as_json_object

    if as_json:
        write, separator = as_json_object(columns), "["
        for row in rows:
            sys.stdout.write(f"{separator}\n  {write(row)}")
            separator = ","
        print("[]" if separator == "[" else "\n]", flush=True)
    elif columns:
        print_grid([column["name"] for column in columns], rows)


def _is_exported(as_json: bool, as_csv: bool, output: Path | None) -> bool:
    if as_json + as_csv + bool(output) > 1:
        raise typer.BadParameter("Give only one of --json, --csv and --output.")
    return as_json or as_csv or bool(output)


def _show_result(
    client: "Client", query: dict[str, Any], as_json: bool, as_csv: bool, output: Path | None
) -> None:
    from hub.client import errands

    count = query["answer"]["rowCount"]
    if output:
        errands.save(client, query["id"], output)
        progress(f"Saved {count} row{'s' * (count != 1)} in {output}.")
    elif as_csv:
        sys.stdout.buffer.writelines(errands.export(client, query["id"], "csv"))
    else:
        print_result(query["columns"], errands.rows_of(client, query), as_json)
    if query["isTruncated"]:
        progress(f"These are only the first {count} rows. For more, raise --limit or use --output.")
    elif not query["columns"]:
        progress("Done.")
