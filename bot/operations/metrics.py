"""Prometheus metrics. Each process adds its counts to SQL, so any one can report for them all."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import accumulate
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models import Count, F, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from bot.access import rights
from bot.core import options, services, status
from bot.core.states import ProcessState
from bot.models import Conversation, Identity, Job, JobKind, Person, Receipt, Total
from memory import StoreError, meter

SAVE_SECONDS = 10

# Each has a description, and then its labels.
COUNTERS = {
    "cache_requests": ("Look-ups in the caches of files and indexes", "cache", "result"),
    "file_bytes": ("Bytes read from and written to memory files", "operation"),
    "sessions": ("Sessions started",),
    "compactions": ("Entries written to the compaction logs",),
    "tokens": ("The model's tokens", "direction"),
    "replies": ("Replies, by the code of their problem", "platform", "result"),
    "chores": ("Slices of background work", "chore", "result"),
}
HISTOGRAMS = {
    "file_seconds": ("Reading or writing one memory file", "operation"),
    "query_seconds": ("One SQL statement",),
    "search_seconds": ("One search, with embedding its query",),
    "turn_seconds": ("From starting on a message to its finished reply",),
}

_next_save = 0.0
_measuring = threading.Lock()
_stored: tuple[float, int | None] = (0, None)  # Until when it holds, and the bytes.


def time_queries() -> None:
    connection_created.connect(_time_queries_of)


def save(*, now: bool = False) -> None:
    """Add this process's counts to SQL, at most every `SAVE_SECONDS` unless `now`."""
    global _next_save
    if not now and time.monotonic() < _next_save:
        return
    _next_save = time.monotonic() + SAVE_SECONDS
    if not (counts := meter.collect()):
        return
    try:
        with transaction.atomic():
            for series in sorted(counts):  # In one order, so that two processes can't deadlock.
                key = " ".join(series)
                row, more = Total.objects.filter(series=key), F("value") + counts[series]
                if not row.update(value=more):
                    Total.objects.bulk_create([Total(series=key)], ignore_conflicts=True)
                    row.update(value=more)
    except DatabaseError:
        for series, amount in counts.items():
            meter.count(*series, by=amount)


def render(identity: Identity) -> bytes:
    """Return all metrics in Prometheus's text format."""
    rights.require_operator(identity)
    save(now=True)
    registry = CollectorRegistry()
    registry.register(_InstallationCollector())
    return generate_latest(registry)


class _InstallationCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        totals: dict[str, dict[tuple[str, ...], float]] = defaultdict(dict)
        for series, value in Total.objects.order_by("series").values_list("series", "value"):
            name, *labels = series.split(" ")
            totals[name][tuple(labels)] = value
        for name, (description, *labels) in COUNTERS.items():
            counter = CounterMetricFamily(f"rosemary_{name}", description, labels=labels)
            if not labels:
                totals[name].setdefault((), 0)
            for values, total in totals[name].items():
                counter.add_metric(values, total)
            yield counter
        for name in HISTOGRAMS:
            yield _build_histogram(name, totals[name])
        yield from _build_gauges()


def _build_histogram(name: str, totals: dict[tuple[str, ...], float]) -> Metric:
    description, *labels = HISTOGRAMS[name]
    histogram = HistogramMetricFamily(f"rosemary_{name}", description, labels=labels)
    label_values = sorted({key[:-1] for key in totals}) if labels else [()]
    for values in label_values:
        counts = accumulate(totals.get((*values, str(bound)), 0) for bound in meter.BOUNDS)
        buckets = list(zip(map(floatToGoString, meter.BOUNDS), counts, strict=True))
        histogram.add_metric(values, buckets, totals.get((*values, "sum"), 0))
    return histogram


def _build_gauges() -> Iterator[Metric]:
    now = timezone.now()
    due = Job.objects.filter(due__lte=now)
    waiting = dict(due.values_list("kind").annotate(Count("pk")))
    known = [part for part in status.list_parts().values() if part.state != ProcessState.UNTESTED]
    ready = {part.name: part.state == ProcessState.READY for part in known}
    for name, description, label, values in (
        ("queue_depth", "Chores that are due", "chore", dict.fromkeys(JobKind, 0) | waiting),
        ("part_ready", "1 if the part was last seen to be ready", "part", ready),
    ):
        gauge = GaugeMetricFamily(f"rosemary_{name}", description, labels=[label])
        for key, number in values.items():
            gauge.add_metric([key], number)
        yield gauge
    delay: timedelta = now - (due.aggregate(first=Min("due"))["first"] or now)
    active = Conversation.objects.filter(updated__gt=now - options.get().idle_time).exclude(
        session=""
    )
    for name, description, value in (
        ("queue_delay_seconds", "How long the oldest chore has been due", delay.total_seconds()),
        ("failing_chores", "Chores whose last try failed", Job.objects.exclude(error="").count()),
        (
            "unfinished_messages",
            "Received, not yet answered",
            Receipt.objects.exclude(due=None).count(),
        ),
        ("active_sessions", "Sessions that have not gone idle", active.count()),
        ("people", "People known", Person.objects.count()),
        ("stored_bytes", "The size of the memory files", _measure_store()),
        ("database_bytes", "The size of the database", _measure_database()),
    ):
        if value is not None:
            yield GaugeMetricFamily(f"rosemary_{name}", description, value)


def _measure_store() -> int | None:
    """Return the size of the memory files.

    Measuring lists the whole store, so the result is reused to keep that to 1% of the time.
    """
    global _stored
    started = time.monotonic()
    if started >= _stored[0] and _measuring.acquire(blocking=False):
        try:
            with suppress(StoreError):
                size = services.get_catalog().files.backend.measure_size()
                _stored = (started + 100 * (time.monotonic() - started), size)
        finally:
            _measuring.release()
    return _stored[1]


def _measure_database() -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_database_size(current_database())"
            if connection.vendor == "postgresql"
            else "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        return int(cursor.fetchone()[0])


def _time_queries_of(connection: BaseDatabaseWrapper, **_: object) -> None:
    if _time_query not in connection.execute_wrappers:
        connection.execute_wrappers.append(_time_query)


def _time_query(execute: Callable[..., Any], *arguments: Any) -> Any:
    with meter.measure_time("query_seconds"):
        return execute(*arguments)
