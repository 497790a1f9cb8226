"""The clients of `benchmarks.load`. They share the hub's cores, so they do little but check each reply."""

import asyncio
import itertools
import json
import random
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import uvloop
from thrift.Thrift import TMessageType

from benchmarks.wire import message
from hub.hms_thrift.framing import MessageReader
from tests.support.hive import partition
from tests.support.hubs import operation

DATABASE, PARTITIONS = "sales", 100
_PATIENCE_SECONDS = 30
_FIND, _SEARCH, _DESCRIBE = map(operation, ("FindTable", "Search", "Describe"))
_LIST = "{ datasets(first: 20) { nodes { id name info { description } } } }"


@dataclass
class Scene:
    url: str
    token: str
    fabric: str
    port: int
    tables: list[str]
    partitioned: list[str]
    datasets: list[str]


@dataclass
class Tally:
    times: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def graphql_load(scene, clients, rate, seconds):
    """60% look up a table, 20% list a page of datasets, 15% search, and 5% write a description."""

    def next_request(dice):
        roll, name = dice.random(), dice.choice(scene.tables)
        if roll < 0.6:
            return _FIND, {"fabric": scene.fabric, "name": f"{DATABASE}.{name}"}
        if roll < 0.8:
            return _LIST, {}
        if roll < 0.95:
            return _SEARCH, {"text": name}
        return _DESCRIBE, {"entity": dice.choice(scene.datasets), "text": f"Revision {dice.randrange(10**6)}"}

    async def connect(dice):
        address = urlsplit(scene.url)
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        head = f"POST /graphql HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Bearer {scene.token}\r\n"

        async def call():
            query, variables = next_request(dice)
            body = json.dumps({"query": query, "variables": variables})
            writer.write(
                f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
            answer = json.loads(await reader.readexactly(int(length)))
            assert "errors" not in answer and all(answer["data"].values()), answer

        return call

    return uvloop.run(_run(connect, clients, rate, seconds))


def thrift_load(scene, connections, rate, seconds, first_new_day):
    """74% get a table, 15% a database, 5% a week's partitions, 5% list tables, and 1% add a partition."""
    days = itertools.count(first_new_day)
    gets = [message("get_table", DATABASE, name) for name in scene.tables]
    weeks = [message("get_partitions_by_filter", DATABASE, name, "day < 7", -1) for name in scene.partitioned]
    database, listing = message("get_database", DATABASE), message("get_all_tables", DATABASE)

    def next_request(dice):
        if (roll := dice.random()) < 0.74:
            return dice.choice(gets)
        if roll < 0.99:
            return database if roll < 0.89 else dice.choice(weeks) if roll < 0.94 else listing
        return message("add_partition", partition(DATABASE, dice.choice(scene.partitioned), str(next(days))))

    async def connect(dice):
        (reader, writer), replies = (
            await asyncio.open_connection("127.0.0.1", scene.port),
            MessageReader(2**30),
        )

        async def call(request=None):
            writer.write(request or next_request(dice))
            start = b""
            while (reply := replies.next_message()) is None:
                data = await reader.read(2**16)
                assert data, "The hub closed the connection."
                start = start if len(start) > 3 else start + data
                replies.feed(data)
            # Field 0 of a result is its value, and the others are exceptions.
            assert start[3] == TMessageType.REPLY and reply.arguments[1:3] == bytes(2), reply

        await call(message("set_ugi", "analyst", [scene.token]))
        return call

    return uvloop.run(_run(connect, connections, rate, seconds))


async def _run(connect, count, rate, seconds):
    tally, started = Tally(), time.monotonic()

    async def client(number):
        """It connects as its first call falls due, and after a slow reply it catches up."""
        dice, call, due = random.Random(f"{connect.__qualname__} {number}"), None, started
        try:
            while (due := due + dice.expovariate(rate)) < started + seconds:
                await asyncio.sleep(due - time.monotonic())
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    call = call or await connect(dice)
                    sent = time.perf_counter()
                    await call()
                tally.times.append(1000 * (time.perf_counter() - sent))
        except Exception as error:
            tally.errors.append(repr(error)[:300])

    await asyncio.gather(*map(client, range(count)))
    return tally
