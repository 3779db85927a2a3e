"""Which process is answering a message, so that one does, and another takes over if it dies.

A receipt that is `due` belongs to an unfinished message. Its holder keeps putting that time off.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import cache

from django.db import DatabaseError
from django.utils import timezone

from bot.actions import receipts
from bot.core import polling, sql
from bot.core.leases import Lease
from bot.events import LOCAL, Incoming
from bot.models import Receipt

LEASE = Lease(timedelta(seconds=15), "due")
RENEW_SECONDS = 3
LONG_WAIT = timedelta(minutes=2)
MAX_ATTEMPTS = 4  # The message itself may be what kills the process.

_claimed: dict[tuple[str, str], Receipt] = {}
_finished: set[int] = set()  # Until the database has been told.
_held: set[str] = set()  # The ids of local questions.
_fetch_overdue = sql.prepare(lambda now: Receipt.objects.filter(due__lt=now).values("pk")[:1])


def expect(platform: str, message: str, link: str = "", overheard: bool = False) -> None:
    """Note a message, so that it is handled even if this process dies."""
    receipt = Receipt(
        platform=platform, message=message, link=link, due=LEASE.get_expiry(), overheard=overheard
    )
    with suppress(DatabaseError):
        sql.insert(receipt)


def expect_missed(platform: str, message: str, link: str, returned: datetime) -> None:
    """Leave a message to be taken over at once, unless it has been handled or has just come."""
    fields = {"link": link, "due": timezone.now(), "late": True}
    Receipt.objects.get_or_create(fields, platform=platform, message=message)
    waiting = Receipt.objects.filter(platform=platform, message=message, due__isnull=False)
    waiting.filter(at__lt=returned - LONG_WAIT).update(late=True)


def reopen_overheard(incoming: Incoming) -> None:
    """Let a message that was only overheard be claimed once more, now that it calls on the bot."""
    named = Receipt.objects.filter(platform=incoming.place.platform, message=incoming.id)
    fields = {"overheard": False, "due": LEASE.get_expiry(), "attempts": 0, "link": incoming.link}
    named.filter(overheard=True).update(**fields)


def claim(incoming: Incoming) -> bool:
    """Lease a message. Return False if it has been handled, or a living process is handling it."""
    if not incoming.id:
        return True
    platform, now = incoming.place.platform, timezone.now()
    receipt, new = receipts.find(incoming), False
    if receipt is None:
        receipt, new = Receipt.objects.get_or_create(platform=platform, message=incoming.id)
    if new or receipt.due is None or (platform, incoming.id) in _claimed or receipt.pk in _finished:
        return new
    statement = """UPDATE bot_receipt SET due = %s, attempts = attempts + 1
        WHERE id = %s AND (due IS NOT NULL AND attempts = 0 OR due < %s AND attempts < %s)"""
    if not sql.run(statement, LEASE.get_expiry(), receipt.pk, now, MAX_ATTEMPTS):
        return False
    _claimed[platform, incoming.id] = receipt
    _start_renewing()
    return True


@contextmanager
def hold_question(id: str) -> Iterator[None]:
    """Give a local question a receipt, which is not due until the block or this process ends."""
    receipt = Receipt(platform=LOCAL, message=id, due=LEASE.get_expiry())
    sql.insert(receipt, unique="platform, message", update=["due"])
    _held.add(id)
    _start_renewing()
    try:
        yield
    finally:
        _held.discard(id)
        with suppress(DatabaseError):  # The lease runs out by itself.
            sql.run("DELETE FROM bot_receipt WHERE platform = %s AND message = %s", LOCAL, id)


def get_interrupted(platform: str, message: str) -> Receipt | None:
    """Return what an earlier attempt left, if this process has taken the message over."""
    receipt = _claimed.get((platform, message))
    return receipt if receipt and receipt.attempts else None


def note_draft(platform: str, message: str, draft: str) -> None:
    Receipt.objects.filter(platform=platform, message=message).update(draft=draft)


def release(incoming: Incoming, *, finished: bool = True) -> None:
    if (receipt := _claimed.pop((incoming.place.platform, incoming.id), None)) and finished:
        _finished.add(receipt.pk)
        with suppress(DatabaseError):
            _close_finished()


@contextmanager
def release_after(incoming: Incoming) -> Iterator[None]:
    """Release a lease claimed in the block: finished on success, and due again on failure."""
    try:
        yield
    except BaseException:
        release(incoming, finished=False)
        raise
    release(incoming)


def list_abandoned(platform: str) -> list[Receipt]:
    if not _fetch_overdue():
        return []
    now = timezone.now()
    overdue = Receipt.objects.filter(
        platform=platform, due__lt=now, at__gt=now - receipts.ANSWERED_WITHIN
    )
    return list(overdue.order_by("at")[:20])


def settle(receipt: Receipt, *, seen: bool) -> None:
    """Close one that nobody claimed once it was seen again. Otherwise wait as long as its age."""
    now = timezone.now()
    later = None if seen else now + (now - receipt.at)
    Receipt.objects.filter(pk=receipt.pk, due=receipt.due).update(due=later)


def _close_finished() -> None:
    if ids := set(_finished):
        changes = "due = NULL, link = '', draft = ''"
        sql.run(f"UPDATE bot_receipt SET {changes} WHERE id IN {sql.mark(ids)}", *ids)
        _finished.difference_update(ids)


@cache
def _start_renewing() -> None:
    polling.call_every(RENEW_SECONDS, _renew, "leases")


def _renew() -> None:
    _close_finished()
    if ids := [receipt.pk for receipt in list(_claimed.values())]:
        LEASE.renew(Receipt.objects.filter(pk__in=ids, due__isnull=False))
    if held := list(_held):
        LEASE.renew(Receipt.objects.filter(platform=LOCAL, message__in=held))
