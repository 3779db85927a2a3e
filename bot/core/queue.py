"""The jobs that are waiting, as rows. django-q's own queue only tells a worker to look here."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from bot.core import sql
from bot.core.job_kinds import POLICIES, ROUTINE, get_delay
from bot.core.leases import Lease
from bot.errors import ErrorCode, Postponed, Refused
from bot.models import Job, JobKind
from memory import Space, StoreError, meter
from memory.model import ModelError

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
FIRST_RETRY = timedelta(minutes=1)
WAKE_UPS = 2  # One for each worker.
PAUSE = timedelta(seconds=0.5)  # Between the spaces of a round,
ROUND = timedelta(hours=20)  # unless that would make it longer than this.


@dataclass(frozen=True)
class Slice:
    """The part of a job that a handler is asked to do."""

    space: Space
    seconds: float = float("inf")
    early: bool = False  # Do even what is not yet due.


@dataclass(frozen=True)
class Outcome:
    """What a handler reports. The operator reads it, so it holds nobody's words."""

    again: datetime | None = None
    done: Mapping[str, int] = field(default_factory=dict)  # Counts, by what to call them.
    failure: str = ""  # The job will be tried again, a few times.
    notice: str = ""  # Worth showing, though trying again won't help.
    postponed: bool = False  # The notice says what the job waits for.


Handler = Callable[[Slice], Outcome]


def request_after_writing(space: Space) -> None:
    record = [] if space.is_personal else [JobKind.RECORD]
    request([space], [*record, JobKind.REFLECT, JobKind.COMPACT, JobKind.EMBED])


def request_after_learning(space: Space) -> None:
    request([space], [JobKind.CONSOLIDATE, JobKind.EMBED])


def request_after_forgetting(spaces: Iterable[Space]) -> None:
    request(spaces, ROUTINE)


def request(spaces: Iterable[Space], kinds: Sequence[JobKind]) -> None:
    """Queue each kind of job for each space, unless it is waiting already."""
    now = timezone.now()
    try:
        with transaction.atomic():
            added = [_add(kind, space, now + get_delay(kind)) for space in spaces for kind in kinds]
        if any(added):
            wake_workers()
    except DatabaseError:
        # What was written is safe, and the daily round will come to it.
        log.exception("Upkeep could not be scheduled.")


def request_visits(spaces: Sequence[Space]) -> None:
    """Queue a visit to each space, spread out so that new messages don't wait behind them all."""
    now = timezone.now()
    pause = min(PAUSE, ROUND / max(len(spaces), 1))
    rows = (
        Job(kind=JobKind.VISIT, space=space.path, due=now + position * pause)
        for position, space in enumerate(spaces)
    )
    # In bulk, as a job has five minutes however many spaces there are.
    while batch := list(islice(rows, 1000)):
        Job.objects.bulk_create(batch, ignore_conflicts=True)
    wake_workers()


def wake_workers() -> None:
    # Not at the top: django-q's modules read the settings as they are imported.
    from django_q.brokers import get_broker
    from django_q.tasks import async_task

    if get_broker().queue_size() < WAKE_UPS:
        async_task("bot.jobs.runner.run_due", save=False, ack_failure=True)


def wake_for(kind: JobKind) -> None:
    """Wake the workers if such a job has come due, which they would notice only within a minute."""
    if _fetch_due(kind):
        wake_workers()


@sql.prepare
def _fetch_due(now: datetime, kind: JobKind) -> QuerySet[Job]:
    return Job.objects.filter(kind=kind, due__lte=now, leased_until__lte=now)[:1]


def claim_next() -> Job | None:
    """Lease the job that has been due the longest."""
    now = timezone.now()
    free = Job.objects.filter(due__lte=now, leased_until__lte=now, kind__in=list(JobKind))
    for job in free.order_by("due")[:10]:
        if _get_lease(job.kind).claim(free.filter(pk=job.pk)):
            return job
    return None


def claim(kind: JobKind, space: Space) -> Job:
    """Lease a job, due or not, and even if a worker has it."""
    leased = {"leased_until": _get_lease(kind).get_expiry()}
    new = leased | {"due": timezone.now()}
    return Job.objects.update_or_create(leased, new, kind=kind, space=space)[0]


def run(job: Job, handler: Handler, work: Slice) -> Outcome:
    """Do a slice of a leased job, record how it went, and queue what it leads to."""
    try:
        outcome = handler(work)
    except Postponed as reason:
        outcome = Outcome(timezone.now() + FIRST_RETRY, notice=str(reason), postponed=True)
    except (StoreError, ModelError) as error:
        outcome = Outcome(failure=str(error))
    except Exception as error:  # One bad space must not stop the rest.
        log.exception("The chore '%s' failed.", job.kind)
        outcome = Outcome(failure=f"An unexpected {type(error).__name__}; the log has more.")
    result = "failed" if outcome.failure else "ok"
    meter.count("chores", job.kind, result)
    log.info("A chore ran.", extra={"fields": {"chore": job.kind, "result": result}})
    _settle(job, outcome)
    if any(outcome.done.values()):
        request([work.space], POLICIES[JobKind(job.kind)].leads_to)
    return outcome


def run_now(
    kind: JobKind, handler: Handler, spaces: Sequence[Space], seconds: float = float("inf")
) -> Counter[str]:
    """Do a job for someone who waits. What fails or runs out of time is left to the workers."""
    done = Counter[str]()
    for space in spaces:
        outcome = run(claim(kind, space), handler, Slice(space, seconds / len(spaces), early=True))
        done.update(outcome.done)
        if problem := outcome.notice if outcome.postponed else outcome.failure:
            raise Refused(ErrorCode.UNAVAILABLE, f"{problem} I will try again by myself.")
    return done


def _get_lease(kind: str) -> Lease:
    return Lease(timedelta(seconds=POLICIES[JobKind(kind)].lease_seconds))


def _settle(job: Job, outcome: Outcome) -> None:
    """Record how a leased job went. One that was requested again meanwhile stays."""
    now, row = timezone.now(), Job.objects.filter(pk=job.pk)
    if outcome.failure:
        attempts = job.attempts + 1
        due = now + FIRST_RETRY * 4**job.attempts if attempts < MAX_ATTEMPTS else None
        row.update(due=due, attempts=attempts, error=outcome.failure, leased_until=now)
        return
    cleared = {"attempts": 0, "error": outcome.notice, "leased_until": now}
    unchanged = row.filter(requests=job.requests)
    if outcome.again or outcome.notice:
        settled = unchanged.update(due=outcome.again, **cleared)
    else:
        settled, _ = unchanged.delete()
    if not settled:
        soon = now + get_delay(JobKind(job.kind))
        row.update(due=min(soon, outcome.again or soon), **cleared)


def _add(kind: JobKind, space: Space, due: datetime) -> bool:
    """Queue one job. Return False if it was waiting already."""
    # New messages don't hurry a failing job, but they give one set aside another chance.
    statement = """UPDATE bot_work SET requests = requests + 1, due = CASE
        WHEN error <> '' AND attempts > 0 THEN COALESCE(due, %s) WHEN due < %s THEN due ELSE %s END
        WHERE chore = %s AND space = %s"""
    if sql.run(statement, due + FIRST_RETRY * 10, due, due, kind, space.path):
        return False
    sql.insert(Job(kind=kind, space=space.path, due=due))
    return True
