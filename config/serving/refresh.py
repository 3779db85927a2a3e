"""The polls that keep the site and each bot up to date: settings, metrics and withdrawals."""

from contextlib import suppress

from django.db import DatabaseError

from bot.actions import withdrawals
from bot.chat import edits
from bot.core import polling
from bot.jobs import cache_purge
from bot.operations import metrics, saved
from config.serving import heap

SECONDS = 1
TRIM_SECONDS = 20


def start() -> None:
    seen = saved.load()

    def refresh() -> None:
        nonlocal seen
        with suppress(DatabaseError):  # The last values hold until it answers again.
            if saved.has_changed(seen):
                seen = saved.load()
        metrics.save()

    polling.call_every(SECONDS, refresh, "settings")
    polling.call_every(TRIM_SECONDS, heap.trim, "trim")
    cache_purge.watch()
    withdrawals.hide_pending()
    edits.watch()
