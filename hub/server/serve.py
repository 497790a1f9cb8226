"""Starts the hub's parts in order, and stops them in reverse."""

import asyncio
import gc
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from ipaddress import ip_address
from typing import Any

from hub.access import admin, browsers, tokens
from hub.db.database import Database
from hub.db.migrate import migrate
from hub.db.private_cluster import PrivateCluster
from hub.entities.session import THE_HUB, Session
from hub.errors import Unauthenticated, Unavailable
from hub.graphql.context import Services
from hub.hms_thrift.listeners import ThriftListeners
from hub.secrets.certificates import identity_for
from hub.server import built_in_agent, http, upkeep
from hub.server.wiring import wire
from hub.settings import Settings, announcing

# A one-time link for the admin, given whether only the hub's own OS user may follow it.
NewLink = Callable[[bool], Awaitable[str | None]]


async def serve(
    settings: Settings,
    host: str,
    port: int,
    when_ready: Callable[[str, NewLink], Coroutine[Any, Any, None]],
    *,
    has_agent: bool,
) -> None:
    """Runs until SIGTERM or SIGINT. `when_ready` gets the hub's URL, and runs beside it."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async with AsyncExitStack() as stack:
        # First, so that a taken port changes nothing. Requests wait in its queue until all is ready.
        listener = stack.enter_context(http.listen(host, port))
        address = listener.getsockname()[0]
        try:
            services = await _start_services(settings, address, stack)
            url = http.local_url(listener)
            stack.enter_context(announcing(settings.url_file, url))
        except OSError as error:
            raise Unavailable(
                f"The hub cannot use {error.filename or settings.home}: {error.strerror}. "
                "Set WEFT_HOME to a folder that this user may write in."
            ) from None

        public_url = settings.public_url or http.url_of(_public_host(settings, address), listener)
        await stack.enter_async_context(_in_background(upkeep.send_alerts(services, public_url)))
        server = http.HttpServer(services, settings.public_url)
        # A page of entities makes many short-lived objects, and by default sets off many collections.
        gc.freeze()
        gc.set_threshold(50_000)
        serving = asyncio.create_task(server.serve([listener]))
        agent = (
            built_in_agent.keep_running(services.database, settings.home, url)
            if has_agent
            else asyncio.sleep(0)
        )
        async with (
            _in_background(upkeep.keep_up(services)),
            _in_background(agent),
            _in_background(when_ready(url, partial(_admins_link, services.database, settings, url))),
        ):
            await asyncio.wait(
                [serving, asyncio.create_task(stop.wait())], return_when=asyncio.FIRST_COMPLETED
            )
        server.should_exit = True
        await serving


async def _start_services(settings: Settings, address: str, stack: AsyncExitStack) -> Services:
    database = await _open_database(settings, stack)
    await migrate(database)
    await admin.set_up(database, settings.admin_token_file)

    identity = identity_for(_public_host(settings, address), settings.authority_file)
    listeners = ThriftListeners(database, settings.own_files, address, identity)
    stack.push_async_callback(upkeep.finish, database)
    stack.push_async_callback(listeners.drain)
    services = wire(settings, database, listeners)
    await upkeep.recover(services, at_start=True)
    await services.fabrics.follow(Session(database, THE_HUB))
    return services


async def _admins_link(database: Database, settings: Settings, url: str, is_for_own_user: bool) -> str | None:
    try:
        session = await tokens.sign_in(database, admin.token_in(settings.admin_token_file))
    except Unauthenticated:
        return None  # Someone has revoked that token.
    async with session.write() as tx:
        return await browsers.new_link(tx, url, is_for_own_user=is_for_own_user)


def _public_host(settings: Settings, address: str) -> str:
    return settings.public_host or (socket.getfqdn() if ip_address(address).is_unspecified else address)


async def _open_database(settings: Settings, stack: AsyncExitStack) -> Database:
    if settings.database_url:
        database = Database(settings.database_url.get_secret_value())
        await database.check()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not settings.database_url:
        cluster = stack.enter_context(closing(PrivateCluster(settings.postgres_folder)))
        await asyncio.to_thread(cluster.start)
        await stack.enter_async_context(_in_background(cluster.keep_running()))
        database = Database(cluster.url)
    stack.push_async_callback(database.close)
    return database


@asynccontextmanager
async def _in_background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
