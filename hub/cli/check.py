"""`weft check`."""

import typer

from hub.cli.output import AsJson, print_json, printable, progress


def check(as_json: AsJson = False) -> None:
    """Verify that facts, current state, search, lineage and Git agree. Run it where the hub runs."""
    from hub.operations.checking import service
    from hub.operations.reaching import on_database

    progress("Checking facts, current state, Git, lineage and search...")
    report = on_database(service.check)
    if as_json:
        findings = [
            found.problem._asdict() | {"count": found.count, "examples": found.examples}
            for found in report.findings
        ]
        print_json({"position": report.position, "findings": findings})
    elif not report.findings:
        print(f"All agree, as of fact {report.position}.")
    else:
        for found in report.findings:
            print(f"{found.problem.name}: {found.problem.meaning}")
            for example in found.examples:
                print(f"    {printable(example)}")
            if more := found.count - len(found.examples):
                print(f"    and {more} more")
            print(f"  {found.problem.remedy}")
    if report.findings:
        raise typer.Exit(1)
