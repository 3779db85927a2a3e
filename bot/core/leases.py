"""Leases on rows: one process does the work, and another takes over if that one dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from bot.core import polling


@dataclass(frozen=True)
class Lease:
    """How one table's rows are leased. The table also counts `attempts`."""

    length: timedelta
    field: str = "leased_until"

    def get_expiry(self) -> datetime:
        return timezone.now() + self.length

    def claim(self, free_row: QuerySet[Any]) -> bool:
        """Lease the row, in one conditional update. Return False if it no longer matches."""
        return bool(free_row.update(**{self.field: self.get_expiry()}, attempts=F("attempts") + 1))

    def renew(self, rows: QuerySet[Any]) -> None:
        rows.update(**{self.field: self.get_expiry()})

    @contextmanager
    def hold(self, row: QuerySet[Any]) -> Iterator[None]:
        """Keep renewing a claimed row's lease during the block, and then free the row."""
        seconds = self.length.total_seconds() / 4
        renewing = polling.call_every(seconds, lambda: self.renew(row), "lease")
        try:
            yield
        finally:
            renewing.stop()
            row.update(**{self.field: timezone.now()})
