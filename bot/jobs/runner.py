"""The jobs that django-q runs, and doing the same work by hand."""

import time
from collections import Counter
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from bot.actions import erasure, inbox, receipts, withdrawals
from bot.core import queue, services, status
from bot.core.job_kinds import POLICIES, ROUTINE
from bot.core.queue import Slice
from bot.jobs import cache_purge
from bot.jobs.handlers import HANDLERS
from bot.models import Code, FailedAnswer, Job, JobKind, RateLimit, Receipt, Withdrawal
from memory import Space
from memory.formats.layout import pick_one_per_tenant
from memory.spaces.bookkeeping import progress

JOB_SECONDS = 20
SLICE_SECONDS = 5
REDELIVERY = timedelta(days=2)  # Slack repeats an event for up to a day.


def schedule() -> None:
    from django_q.models import Schedule

    for job, every in (("run_due", Schedule.MINUTES), ("daily_round", Schedule.DAILY)):
        fields = {
            "func": f"{__name__}.{job}",
            "schedule_type": every,
            "minutes": 1,
            "next_run": timezone.now(),
            "kwargs": "q_options={'save': False, 'ack_failure': True}",
        }
        Schedule.objects.update_or_create(fields, name=job)
    queue.wake_workers()


def run_due() -> None:
    deadline = time.monotonic() + JOB_SECONDS
    withdrawals.hide_pending()
    while job := queue.claim_next():
        queue.run(job, HANDLERS[JobKind(job.kind)], Slice(Space(job.space), SLICE_SECONDS))
        if time.monotonic() > deadline:
            queue.wake_workers()
            return


def daily_round() -> None:
    """Look at every space, for hand edits and for work that a crash kept from being asked for."""
    _tidy()
    queue.request_visits(services.get_catalog().list_spaces())


def run_all() -> list[str]:
    """Do every job for every space now. Return lines that say what came of it."""
    done, failures = Counter[str](), Counter[str]()
    queue.request([owner.space for owner in inbox.list_owners()], [JobKind.INBOX])
    for kind in POLICIES:
        spaces = {Space(job.space) for job in Job.objects.filter(kind=kind)}
        if kind in ROUTINE:
            spaces.update(services.get_catalog().list_spaces())
        for space in sorted(spaces):
            outcome = queue.run(queue.claim(kind, space), HANDLERS[kind], Slice(space, early=True))
            if kind in ROUTINE:
                done.update(outcome.done)
            else:
                done["Items erased"] += sum(outcome.done.values())
            if problem := f"{outcome.failure} {outcome.notice}".strip():
                failures[f"Could not {kind}: {problem}"] += 1
    _tidy()
    lines = [f"{what}: {count:,}" for what, count in done.items() if count]
    if not failures:
        return [*lines, "Upkeep is up to date."]
    return lines + [f"{what} Spaces left waiting: {count:,}" for what, count in failures.items()]


def retry(space: Space | None = None) -> None:
    """Give what was set aside a fresh set of attempts, in one space or in all."""
    catalog = services.get_catalog()
    for each in [space] if space else catalog.list_spaces():
        for log in progress.list_logs(catalog, each):
            log.retry()
    stuck = Job.objects.exclude(error="")
    if space:
        stuck = stuck.filter(space=space.path)
    stuck.update(due=timezone.now(), attempts=0)
    queue.wake_workers()


def reindex() -> int:
    """Rebuild every index from the files, and return how many items they hold."""
    catalog, count = services.get_catalog(), 0
    for space in pick_one_per_tenant(catalog.list_spaces()):
        with catalog.open_index(space) as index:
            index.rebuild()
            count += index.table.rows.count
        queue.request([space], [JobKind.EMBED])
    return count


def _tidy() -> None:
    now = timezone.now()
    services.get_catalog().files.backend.discard_unfinished()
    cache_purge.catch_up()
    Code.objects.filter(expires__lt=now).delete()
    FailedAnswer.objects.filter(at__lt=now - status.FAILURES_COUNTED).delete()
    spent = Receipt.objects.filter(item="", at__lt=now - REDELIVERY)
    spent.exclude(message__contains=receipts.EDIT_MARK, at__gt=now - receipts.RECHECKED).delete()
    Withdrawal.objects.filter(done=True, at__lt=now - REDELIVERY).delete()
    RateLimit.objects.filter(paid_at__lt=now.timestamp()).delete()
    SessionStore.clear_expired()
    erasure.empty_database_log()
