"""Batch plus speed is a recount of the distinct facts, on a real agent and Spark, whatever is killed."""

import os
import random
import signal
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.access import user_with
from tests.support.hubs import wait_for
from tests.support.jobs import ended, log_of, run_of
from tests.support.layers import layers, start_batch
from tests.support.streams import FIELDS, Stream, record

NOON = datetime(2031, 4, 9, 12, tzinfo=UTC)
SQL = """SELECT url, date_trunc('DAY', at) AS day, count(*) AS views, sum(ms) AS total, min(ms) AS least,
    max(ms) AS most, avg(ms) AS mean, approx_count_distinct(visitor) AS visitors
    FROM {stream} GROUP BY 1, 2"""


class Producer:
    """It sends repeats with other values, and late facts. `recounts` has one for each prefix of its appends."""

    def __init__(self, stream):
        self.stream, self.draw, self.first_copies, self.recounts = stream, random.Random(9), {}, [set()]

    def send(self, **more):
        draw, facts = self.draw, []
        for _ in range(40):
            is_repeat = self.first_copies and draw.random() < 0.3
            at = NOON - timedelta(days=draw.choice([0, 0, 0, 1, 400]), minutes=draw.randrange(60))
            fact = {
                "id": draw.choice(list(self.first_copies)) if is_repeat else str(len(self.first_copies)),
                "at": at.isoformat(),
                "url": draw.choice(["/", "/a", "/b"]),
                "visitor": f"v{draw.randrange(20)}",
                "ms": draw.randrange(1000),
            }
            self.first_copies.setdefault(fact["id"], fact)
            facts.append(fact | more)
        self.stream.append(facts)
        self.recounts.append(self._recount())

    def _recount(self):
        groups, rows = {}, set()
        for fact in self.first_copies.values():
            groups.setdefault((fact["url"], fact["at"][:10]), []).append(fact)
        for key, facts in groups.items():
            ms, visitors = [fact["ms"] for fact in facts], {fact["visitor"] for fact in facts}
            rows.add((*key, len(ms), sum(ms), min(ms), max(ms), sum(ms) / len(ms), len(visitors)))
        return rows


def children(pid):
    return [
        int(one) for file in Path(f"/proc/{pid}/task").glob("*/children") for one in file.read_text().split()
    ]


def kill_spark(parent, *, of_speed):
    """kill -9 of the agent's task that is, or is not, a speed layer, and of its JVM. Whether there was one."""
    with suppress(OSError):
        for pid in (family := children(parent)):
            here = Path(f"/proc/{pid}/cwd").resolve()
            if here.name == "work" and here.parent.name.startswith("task-"):
                if any(here.glob("speed-*")) == of_speed:
                    for member in family:
                        with suppress(ProcessLookupError):
                            os.kill(member, signal.SIGKILL)
                    return True
            elif kill_spark(pid, of_speed=of_speed):
                return True
    return False


def test_a_view_is_always_a_recount(hub, admin, worker, weft, request):
    stream, agent, reached = Stream(admin, worker.fabric.name), worker.agent.process.pid, [0]
    producer = Producer(stream)
    producer.send()
    view = stream.view("daily", SQL)
    request.addfinalizer(lambda: layers(admin, stream, view, "stop"))
    analyst = user_with(hub, ("read", f"dataset:{view}"))  # Restricted, and with no other grant.

    def look():
        rows = {(url, day[:10], *rest) for url, day, *rest in worker.sql(f"SELECT * FROM {view}", analyst)}
        assert rows in producer.recounts[reached[-1] :]
        reached.append(producer.recounts.index(rows))

    def catch_up():
        wait_for(lambda: layers(admin, stream, view)["through"] == len(producer.recounts) - 1, 180)

    look()
    catch_up()
    stream.evolve(record(*FIELDS, ("country", "string", "")))
    producer.send(country="NZ")
    catch_up()

    # Queries and appends go on during a swap.
    run = start_batch(admin, stream, view)
    wait_for(lambda: "reading the batches" in log_of(admin, run), 180)
    while run_of(admin, run)["status"] == "RUNNING":
        producer.send()
        look()
    assert ended(admin, run)["status"] == "SUCCEEDED"
    look()

    # A batch is killed once it has its cut-off, and the speed layer with a new batch on its hands.
    def killed_batch():
        run = start_batch(admin, stream, view, full=True)
        wait_for(lambda: "reading the batches" in log_of(admin, run), 180)
        kill_spark(agent, of_speed=False)
        return ended(admin, run)["status"] == "FAILED"

    wait_for(killed_batch, 180)
    first_run = layers(admin, stream, view)["run"]["id"]
    producer.send()
    assert kill_spark(agent, of_speed=True)
    producer.send()
    look()
    catch_up()
    assert layers(admin, stream, view)["run"]["id"] != first_run
    assert len(log_of(admin, first_run).splitlines()) < 20

    run = weft(f"stream batch {stream.name} --fabric {stream.fabric} --json")
    assert [one["dataset"]["name"] for one in run["tasks"][0]["attempts"][0]["written"]] == [view]
    look()
    assert reached[-1] == layers(admin, stream, view)["batchThrough"] == len(producer.recounts) - 1
