"""Following edits and deletions made on a platform. One that fails is hidden, and tried again."""

import logging
import threading
import time
from collections.abc import Mapping

from bot import errors
from bot.access import people
from bot.actions import attachments, forgetting, live_uses, receipts, titles, withdrawals
from bot.actions.withdrawals import Change
from bot.chat import commands
from bot.chat.commands import decisions
from bot.core import polling
from bot.events import Incoming
from bot.models import Person, WithdrawalKind
from memory import Item
from memory.errors import InvalidInput
from memory.formats import quotes
from memory.formats.secrets import redact
from memory.kinds import ItemKind, Role

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.5
RETRY_SECONDS = 3

_edited: dict[Change, Incoming] = {}  # The new words of unfinished edits, which SQL may not hold.
_editing = threading.Lock()  # So that a retry can't undo a later edit.


def apply_edit(platform: str, message: str, incoming: Incoming) -> None:
    change = Change(platform, WithdrawalKind.EDIT, message)
    with _editing:
        _edited[change] = incoming
        withdrawals.note(change)
    _attempt(change)


def apply_deletion(platform: str, message: str) -> None:
    _withdraw(Change(platform, WithdrawalKind.MESSAGE, message))


def apply_file_deletion(platform: str, file: str) -> None:
    _withdraw(Change(platform, WithdrawalKind.FILE, file))


def takes_away(platform: str, message: str, incoming: Incoming) -> bool:
    """Tell whether an edit withdraws something stored, unlike one that adds a link's preview."""
    try:
        if attachments.list_removed(platform, message, incoming.attachments):
            return True
        if live_uses.list_outdated(platform, message, incoming):
            return True
        item = receipts.find_item(platform, message)
    except errors.EXPECTED:
        return True
    return item is not None and not redact(_compose(item, incoming)[0]).startswith(item.text)


def list_unworded(platform: str) -> list[Change]:
    """Return the unfinished edits whose new words must be fetched from the platform again."""
    wanted = (platform, WithdrawalKind.EDIT)
    return [c for c in withdrawals.list_pending() if c[:2] == wanted and c not in _edited]


def retry() -> None:
    """Carry out what is unfinished, whichever process noted it."""
    for change in withdrawals.hide_pending():
        _attempt(change, quietly=True)


def watch() -> None:
    """Keep hiding what is unfinished, and retry what has been so for a while."""
    withdrawals.prepare()
    tried: dict[Change, float] = {}

    def look() -> None:
        nonlocal tried
        tried = {c: tried.get(c, time.monotonic()) for c in withdrawals.hide_pending()}
        for change, at in tried.items():
            if time.monotonic() - at >= RETRY_SECONDS:
                _attempt(change, quietly=True)
                tried[change] = time.monotonic()

    polling.call_every(LOOK_SECONDS, look, "withdrawals", at_once=True)


def _withdraw(change: Change) -> None:
    withdrawals.note(change)
    withdrawals.hide(change)
    _attempt(change)


def _attempt(change: Change, quietly: bool = False) -> None:
    try:
        if change.kind == WithdrawalKind.EDIT:
            _follow_edit(change)
        else:
            _follow_deletion(change)
    except errors.EXPECTED as error:
        withdrawals.hide(change)
        if not quietly:
            log.warning("A deletion or edit is hidden until it can be saved. %s", error)


def _follow_deletion(change: Change) -> None:
    if change.kind == WithdrawalKind.FILE:
        attachments.withdraw(attachments.list_by_file(change.platform, change.id))
        forgetting.remove(live_uses.list_by_file(change.platform, change.id))
    else:
        attachments.withdraw(attachments.list_posted(change.platform, change.id))
        stubs = live_uses.list_by_message(change.platform, change.id)
        forgetting.remove([*receipts.list_removable(change.platform, change.id), *stubs])
        titles.clear_by_thread(change.platform, change.id)
        edit = change._replace(kind=WithdrawalKind.EDIT)
        withdrawals.finish(edit)
        _edited.pop(edit, None)
    withdrawals.finish(change)


def _follow_edit(change: Change) -> None:
    with _editing:
        if (incoming := _edited.get(change)) is None:
            return
        platform, _, message = change
        attachments.withdraw(attachments.list_removed(platform, message, incoming.attachments))
        forgetting.remove(live_uses.list_outdated(platform, message, incoming))
        item = receipts.find_item(platform, message)
        if item and item.role in {Role.USER, Role.TOOL}:
            _reword(item, incoming)
        withdrawals.finish(change)
        _edited.pop(change, None)


def _reword(item: Item, incoming: Incoming) -> None:
    text, details = _compose(item, incoming)
    if redact(text) == item.text:
        return
    paused = Person.objects.filter(identities=item.speaker, paused=True).exists()
    if paused and redact(incoming.text).strip() == item.text:
        return  # It only gained a link's preview.
    # The old words were withdrawn, even if the new ones may not be stored.
    if paused or not text.strip():
        forgetting.remove([item])
        return
    try:
        forgetting.rewrite(item, text, details)
    except InvalidInput:
        forgetting.remove([item])


def _compose(item: Item, incoming: Incoming) -> tuple[str, Mapping[str, int]]:
    """Return the text and details that the item should have now."""
    if item.kind != ItemKind.FACT:
        return quotes.compose(incoming.text, people.drop_paused_quotes(incoming).quotes)
    name, _, fact = (commands.parse_spoken(incoming.text) or "").partition(" ")
    if name == "decisions":
        return decisions.parse_objection(fact), {}
    return fact.strip() if name == "remember" else "", {}
