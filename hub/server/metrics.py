"""`/metrics`, in Prometheus's text format."""

import asyncio
import hmac
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from pydantic import SecretStr
from starlette.requests import Request
from starlette.responses import Response

from hub.access import gate, tokens
from hub.access.gate import Privilege
from hub.db.database import Database
from hub.entities.session import THE_HUB, Session
from hub.errors import HubError
from hub.http_basics import secret_of
from hub.jobs import census
from hub.monitoring import calls
from hub.monitoring.board import Key
from hub.server.reporting import DURATION, Reporter
from hub.server.tls import Certificate

_CENSUS_SECONDS = 3
# Each with its description and labels.
_COUNTERS = {
    "weft_requests_total": ("Requests and Thrift calls that have ended.", "protocol", "operation", "outcome"),
    "process_cpu_seconds_total": ("Processor time of the hub's processes.",),
}
_GAUGES = {
    "weft_workers": ("Processes that serve.",),
    "weft_connections": ("Open Thrift connections and WebSockets.", "protocol"),
    "weft_pool_connections_in_use": ("Database connections that are taken.", "pool"),
    "weft_pool_connections_limit": ("The most that can be taken.", "pool"),
    "process_resident_memory_bytes": ("Their resident memory.",),
    "process_open_fds": ("Their open files and sockets.",),
    "weft_tls_expiry_timestamp_seconds": ("When the certificate of HTTP expires.",),
    "weft_database_up": ("Whether the database answered this scrape.",),
    "weft_runs": ("Runs that have not ended.", "status"),
    "weft_errands": ("Queries and other errands that have not ended.", "status"),
    "weft_agents": ("Registered agents.", "state"),
    "weft_alerts": ("Alerts that were raised in the last day.", "state"),
    "weft_queued_tasks": ("Tasks that wait for an agent.",),
    "weft_queue_wait_seconds": ("How long the first of them has waited.",),
    "weft_schedule_lag_seconds": ("How far overdue the most overdue schedule is.",),
}


@dataclass(frozen=True)
class Metrics:
    database: Database
    reporter: Reporter
    token: SecretStr | None
    certificate: Certificate | None

    async def answer(self, request: Request) -> Response:
        await self._require_right(secret_of(request))
        shared = await self._census()
        if self.certificate:
            shared["weft_tls_expiry_timestamp_seconds",] = self.certificate.expires_at.timestamp()
        totals, levels = await self.reporter.of_all_processes()
        text = await asyncio.to_thread(generate_latest, _Families(totals | levels | shared))
        return Response(text, headers={"Cache-Control": "no-store"}, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def _require_right(self, secret: str | None) -> None:
        """The scraper's own token needs no database, whose loss it must be able to see."""
        own = self.token and self.token.get_secret_value()
        if not (own and secret and hmac.compare_digest(own.encode(), secret.encode())):
            async with (await tokens.sign_in(self.database, secret)).read() as tx:
                await gate.require_on_hub(tx, Privilege.READ)

    async def _census(self) -> dict[Key, float]:
        with suppress(HubError, TimeoutError):
            async with asyncio.timeout(_CENSUS_SECONDS), Session(self.database, THE_HUB).read() as tx:
                taken = await census.take(tx)
            found: dict[Key, float] = {("weft_database_up",): 1}
            for name, value in taken._asdict().items():
                if isinstance(value, dict):
                    found |= {(f"weft_{name}", str(label)): number for label, number in value.items()}
                else:
                    found[f"weft_{name}",] = value
            return found
        return {("weft_database_up",): 0}


class _Families:
    def __init__(self, numbers: dict[Key, float]) -> None:
        self._numbers = numbers

    def collect(self) -> Iterator[Metric]:
        counters = {name: CounterMetricFamily(name, t, labels=ls) for name, (t, *ls) in _COUNTERS.items()}
        gauges = {name: GaugeMetricFamily(name, t, labels=ls) for name, (t, *ls) in _GAUGES.items()}
        durations = HistogramMetricFamily(DURATION, "How long they took.", labels=["protocol", "operation"])
        bounds = [*(str(float(bound)) for bound in calls.BOUNDS), "+Inf"]
        for (name, *labels), value in sorted(self._numbers.items()):
            if family := counters.get(name) or gauges.get(name):
                family.add_metric(labels, value)
            elif name == DURATION and labels.pop() == "0":
                *counts, seconds = (self._numbers[name, *labels, str(n)] for n in range(len(bounds) + 1))
                durations.add_metric(labels, list(zip(bounds, accumulate(counts), strict=True)), seconds)
        yield from (*counters.values(), durations, *gauges.values())
