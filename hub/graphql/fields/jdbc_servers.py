"""Spark's JDBC server, for BI tools."""

from functools import partial

from strawberry import ID

from hub.graphql.context import Info
from hub.graphql.declare import Mutation, field, input_type, output
from hub.graphql.errand_types import Errand
from hub.graphql.nodes import Fabric
from hub.jobs.errands import jdbc_servers
from hub.workflows.queries import JdbcServer as Wanted


@input_type
class StartJdbcServerInput:
    """Where a JDBC server is to listen."""

    fabric: str
    """Its name."""
    host: str = "127.0.0.1"
    """An IP address of the agent's machine. Any but loopback needs a certificate."""
    port: int = 10000
    """0 is any free one."""
    certificate_file: str | None = None
    """A PEM file on the agent's machine, with a certificate and its key, for TLS."""
    agent: str | None = None
    """By default, any of the fabric's."""
    cluster: str | None = None
    """By default, `default`."""


@output
class JdbcServer:
    """A JDBC server that has been started."""

    errand: ID
    """Cancelling this errand stops it."""
    url: str | None
    """Null until it listens."""


@field(Mutation)
async def start_jdbc_server(info: Info, input: StartJdbcServerInput) -> Errand:
    """Starts Spark's own server, with the caller's rights on tables, for all who may run code there."""
    wanted = Wanted(host=input.host, port=input.port, certificate_file=input.certificate_file)
    start = partial(
        jdbc_servers.start,
        fabric_name=input.fabric,
        server=wanted,
        agent_name=input.agent,
        cluster=input.cluster,
    )
    return await Errand.sent(info, start)


@field(Fabric, "jdbc_servers")
async def running_servers(root: Fabric, info: Info) -> list[JdbcServer]:
    """Its JDBC servers, for those with `use` or `read` on it."""
    async with info.context.session.read() as tx:
        found = await jdbc_servers.running(tx, root.entity.id)
    return [JdbcServer(errand=ID(str(row.id)), url=row.answer and row.answer["url"]) for row in found]
