"""What an operator may see of the installation: counts and states, and nobody's words."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Q

from bot.access import rights
from bot.core import services, status
from bot.core.states import ProcessState
from bot.jobs import runner
from bot.models import Channel, Identity, Job, JobKind, Person, ProcessStatus
from bot.operations import labels, readiness
from memory.errors import NotFound
from memory.upkeep import compaction
from memory.upkeep.compaction import LogEntry

SHOWN = 25


@dataclass(frozen=True)
class CacheStats:
    name: str
    hits: int
    requests: int
    bytes: int


@dataclass(frozen=True)
class Activity:
    parts: list[ProcessStatus]
    waiting: list[tuple[str, int]]  # Each kind of job's name, and its count.
    failing: list[tuple[Job, str, str]]  # With its name, and its space's.
    failed_jobs: int
    failed_answers: int  # In the last day.
    caches: list[CacheStats]  # This process's.

    @property
    def failed_parts(self) -> list[ProcessStatus]:
        return [part for part in self.parts if part.state == ProcessState.FAILED]


@dataclass(frozen=True)
class Storage:
    used: dict[str, int]
    free: int
    log: list[tuple[LogEntry, str]]  # With its space's name.


@dataclass(frozen=True)
class PeoplePage:
    """One page of people, their total, and the teams."""

    people: list[Person]
    total: int
    teams: list[Any]  # Each a platform, a team, its name, and its counts of channels.


def get_activity(identity: Identity) -> Activity:
    rights.require_operator(identity)
    catalog = services.get_catalog()
    caches = (("Files", catalog.files.cache), ("Indexes", catalog.indexes))
    waiting = Job.objects.filter(error="").values_list("kind").annotate(Count("pk"))
    troubled = Job.objects.exclude(error="")
    shown, failed = list(troubled.order_by("-attempts")[:SHOWN]), troubled.filter(attempts__gt=0)
    spaces, parts = labels.name_spaces(identity, [job.space for job in shown]), status.list_parts()
    if "search" in parts and (embedding := failed.filter(kind=JobKind.EMBED).first()):
        parts["search"].state, parts["search"].detail = ProcessState.LIMITED, embedding.error
    return Activity(
        list(parts.values()),
        sorted((labels.name_job(kind), count) for kind, count in waiting),
        [(job, labels.name_job(job.kind), spaces[job.space]) for job in shown],
        failed.count(),
        status.count_failed_answers(),
        [CacheStats(name, each.hits, each.hits + each.misses, each.bytes) for name, each in caches],
    )


def measure_storage(identity: Identity) -> Storage:
    """Measure the storage. This visits every space, so it is not for polling."""
    rights.require_operator(identity)
    catalog, home = services.get_catalog(), settings.HOME
    used = {
        "Memory": catalog.files.backend.measure_size(),
        "Indexes and vectors": _measure_files(home, "cache/**/*"),
        "Database": _measure_files(home, "db.sqlite3*"),
    }
    log = [
        each
        for space in catalog.list_spaces()
        for each in compaction.read_log(catalog, space, SHOWN)
    ]
    used = {name: size for name, size in used.items() if size}  # The rest is on other machines.
    log = sorted(log, reverse=True)[:SHOWN]
    spaces = labels.name_spaces(identity, [str(entry.space) for entry in log])
    named = [(entry, spaces[str(entry.space)]) for entry in log]
    return Storage(used, shutil.disk_usage(home).free, named)


def list_people(identity: Identity, offset: int, limit: int) -> PeoplePage:
    rights.require_operator(identity)
    people = Person.objects.prefetch_related("identities").order_by("pk")
    teams = Channel.objects.values("platform", "team").annotate(
        label=Max("team_name"), channels=Count("pk"), listened=Count("pk", filter=Q(listening=True))
    )
    shown = list(people[offset : offset + limit])
    return PeoplePage(shown, people.count(), list(teams.order_by("platform", "team")))


def get_person(identity: Identity, id: str) -> Person:
    """Return the person who has the identity with this id."""
    rights.require_operator(identity)
    if found := Person.objects.filter(identities=id).first():
        return found
    raise NotFound("There is no such person.")


def check_services(identity: Identity) -> None:
    rights.require_operator(identity)
    readiness.observe()


def retry(identity: Identity) -> None:
    rights.require_operator(identity)
    runner.retry()


def _measure_files(home: Path, pattern: str) -> int:
    total = 0
    for path in home.glob(pattern):
        with suppress(OSError):  # It may have been replaced just now.
            if path.is_file():
                total += path.stat().st_size
    return total
