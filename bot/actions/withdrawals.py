"""Deletions and edits made on a platform, kept as ids until they have been carried out.

Each is a row. When the database refuses that, it is the name of an empty file, which even a full
disk usually has room for. Failing both, it is kept in memory.
"""

from collections.abc import Sequence, Set
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from django.conf import settings
from django.db import DatabaseError
from django.db.models import QuerySet

from bot import errors
from bot.actions import attachments, live_uses, receipts
from bot.core import services, sql
from bot.models import Withdrawal, WithdrawalKind
from memory import Item
from memory.upkeep import derivation

FOLDER = "withdrawals"


class Change(NamedTuple):
    platform: str
    kind: str  # A WithdrawalKind.
    id: str  # The platform's, of the message or the file.


_unsaved: set[Change] = set()
_hidden: dict[Change, frozenset[str]] = {}
_fetch_pending = sql.prepare(
    lambda _: Withdrawal.objects.filter(done=False).values_list("platform", "kind", "subject")
)


def prepare() -> None:
    """Make the folder now, as that takes room."""
    with suppress(OSError):
        (settings.HOME / FOLDER).mkdir(mode=0o700, exist_ok=True)


def note(change: Change) -> None:
    try:
        _save(change, done=False)
    except DatabaseError:
        prepare()
        try:
            _get_marker(change).touch()
        except OSError:
            _unsaved.add(change)


def finish(change: Change) -> None:
    if change.kind == WithdrawalKind.EDIT:
        _query(change).filter(done=False).update(done=True)
    else:
        _save(change, done=True)  # The message may still be on its way to being stored.
    _get_marker(change).unlink(missing_ok=True)
    _unsaved.discard(change)
    if _hidden.pop(change, None):
        _tell_catalog()


def reopen(platform: str, messages: Set[str], since: datetime) -> None:
    """Have changes carried out again, for messages that were read at `since` and stored later."""
    changed = Withdrawal.objects.filter(platform=platform, at__gte=since)
    if missed := messages & set(changed.values_list("subject", flat=True)):
        changed.filter(subject__in=missed).update(done=False)


def list_deleted(platform: str, since: datetime) -> set[str]:
    deleted = Withdrawal.objects.filter(platform=platform, kind=WithdrawalKind.MESSAGE)
    return set(deleted.filter(at__gte=since).values_list("subject", flat=True))


def is_deleted(platform: str, message: str) -> bool:
    """Tell whether the message was deleted in the last few days."""
    change = Change(platform, WithdrawalKind.MESSAGE, message)
    if not message:
        return False
    if change in _unsaved or _get_marker(change).exists():
        return True
    with suppress(DatabaseError):
        statement = (
            "SELECT 1 FROM bot_withdrawal WHERE platform = %s AND kind = %s AND subject = %s"
        )
        return bool(sql.fetch(statement, *change))
    return False


def find_deleted(platform: str, messages: Sequence[str]) -> set[str]:
    """Return those of the messages that were deleted in the last few days."""
    deleted = Withdrawal.objects.filter(platform=platform, kind=WithdrawalKind.MESSAGE)
    return set(deleted.filter(subject__in=messages).values_list("subject", flat=True))


def has_any(platform: str, messages: Sequence[str], since: datetime) -> bool:
    """Tell whether any of the messages has been edited or deleted since then."""
    if not messages:
        return False
    changed = Withdrawal.objects.filter(platform=platform, subject__in=messages, at__gte=since)
    return changed.exists()


def list_pending() -> set[Change]:
    found = set(_unsaved)
    with suppress(OSError):
        markers = [marker.name for marker in (settings.HOME / FOLDER).iterdir()]
        found.update(Change(*unquote(m).split(" ", 2)) for m in markers if m.count("%20") >= 2)
    with suppress(DatabaseError):
        found.update(Change(*row) for row in _fetch_pending())
    return found


def hide(change: Change) -> None:
    """Keep what is withdrawn, and what was made from it, out of this process's sight."""
    if change not in _hidden:
        with suppress(*errors.EXPECTED):  # What can't be looked up now can't be shown either.
            _hidden[change] = _find_affected(change)
            _tell_catalog()


def hide_pending() -> set[Change]:
    """Hide what any process has yet to remove, and nothing else. Return those changes."""
    before, pending = set(_hidden), list_pending()
    for change in pending:
        hide(change)
    for change in before - pending:
        _hidden.pop(change, None)
    if before or pending:
        _tell_catalog()
    return pending


def _find_affected(change: Change) -> frozenset[str]:
    items: list[Item] = []
    if change.kind == WithdrawalKind.FILE:
        files = attachments.list_by_file(change.platform, change.id)
        items += live_uses.list_by_file(change.platform, change.id)
    else:
        files = attachments.list_posted(change.platform, change.id)
        items += receipts.list_removable(change.platform, change.id)
        items += live_uses.list_by_message(change.platform, change.id)
    items += attachments.list_unshared_parts(files)
    dependents = derivation.find_dependents(services.get_catalog(), items) if items else []
    return frozenset(item.id for item in chain(items, *dependents))


def _tell_catalog() -> None:
    services.get_catalog().hidden = frozenset().union(*list(_hidden.values()))


def _save(change: Change, done: bool) -> None:
    row = Withdrawal(platform=change.platform, kind=change.kind, subject=change.id, done=done)
    Withdrawal.objects.bulk_create(
        [row],
        update_conflicts=True,
        unique_fields=["platform", "subject", "kind"],
        update_fields=["done", "at"],
    )


def _query(change: Change) -> QuerySet[Withdrawal]:
    return Withdrawal.objects.filter(platform=change.platform, kind=change.kind, subject=change.id)


def _get_marker(change: Change) -> Path:
    return Path(settings.HOME, FOLDER, quote(" ".join(change), safe=""))
