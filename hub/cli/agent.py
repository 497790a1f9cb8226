"""`weft agent`."""

from typing import Annotated

import typer

agent = typer.Typer(name="agent")


@agent.callback(invoke_without_command=True)
def run(
    context: typer.Context,
    slots: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="The most tasks at once. By default, what memory allows."),
    ] = None,
    pass_env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Give tasks this environment variable too. It may hold *."),
    ] = None,
    transfer_address: Annotated[
        str,
        typer.Option(
            metavar="HOST[:PORTS]",
            envvar="WEFT_TRANSFER_ADDRESS",
            help="Where other agents reach this one, with rows for a platform. PORTS is like 7100-7120.",
        ),
    ] = "127.0.0.1",
    built_in: Annotated[bool, typer.Option("--built-in", hidden=True)] = False,
) -> None:
    """Run a fabric's tasks, until Ctrl-C or SIGTERM. WEFT_TOKEN holds the agent's token."""
    if context.invoked_subcommand:
        return
    import asyncio
    import os

    from hub.agent.pushdown.addresses import ADDRESS_VARIABLE, parse_address
    from hub.agent.service import run_agent
    from hub.client import Client
    from hub.errors import Unauthenticated
    from hub.monitoring import logs
    from hub.settings import Settings

    if not Settings().token:
        raise Unauthenticated(
            "An agent needs its own token in WEFT_TOKEN. Get one with `weft agent register NAME --fabric F`."
        )
    parse_address(transfer_address)
    os.environ[ADDRESS_VARIABLE] = transfer_address
    logs.configure(Settings().log_level or ("error" if built_in else "info"))
    with Client() as client:
        asyncio.run(run_agent(client, slots, pass_env or [], is_built_in=built_in))
