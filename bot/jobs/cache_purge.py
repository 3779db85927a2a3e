"""Ridding this machine's disk of what was forgotten on another, even while it was switched off."""

import logging
from datetime import datetime, timedelta

from django.utils import timezone

from bot.actions.imports import uploads
from bot.core import cluster, polling, services
from bot.models import Purge
from memory import Space

log = logging.getLogger(__name__)

LOOK_SECONDS = 10
CLOCK_ERROR = timedelta(minutes=10)


def watch() -> None:
    if not cluster.is_shared():
        return
    since = None

    def check() -> None:
        nonlocal since
        started = timezone.now()
        try:
            catch_up(since)
            uploads.tidy_here()
            since = started
        except Exception as error:  # One line is enough for a server that is away.
            log.warning("This machine's caches were not checked (%s).", type(error).__name__)

    polling.call_every(LOOK_SECONDS, check, "caches", at_once=True)


def catch_up(since: datetime | None = None) -> None:
    catalog = services.get_catalog()
    for purge in Purge.objects.filter(**{"at__gt": since - CLOCK_ERROR} if since else {}):
        stamp, mark = catalog.cache / purge.tenant / "purged", purge.at.isoformat().encode()
        if stamp.parent.exists() and not (stamp.exists() and stamp.read_bytes() == mark):
            personal = purge.tenant.startswith("users/")
            # One index serves all of a team's channels, so any name will do.
            with catalog.open_index(
                Space(purge.tenant + ("" if personal else "/channels/any"))
            ) as index:
                index.sweep()
                index.save()
            stamp.write_bytes(mark)
