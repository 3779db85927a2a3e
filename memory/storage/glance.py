"""Asking the backend each thing once, for a few steps that read the same files again and again.

Inside `with glance:`, reads see what was written before the glance was last renewed, and need not
see later writes. Each write renews it, so what is read after a write is no older than that write.
"""

import time
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Self

from memory.storage.journal import Journal

LISTING_SECONDS = 10  # An older listing vouches for nothing, as it may have missed a hand edit.


@dataclass(frozen=True)
class Listing:
    """The version of each file of one person or team. The journal names what changed since."""

    versions: Mapping[str, str]
    mark: str  # Of a line that the journal had before the files were listed.
    at: float


@dataclass(frozen=True)
class OwnWrite:
    replaced: str | None
    version: str


class Glance:
    """What one thread has learned from the backend. It may be entered many times, but not nested.

    Renew it after a wait. Never wait inside it, or use it for work that must find every file, such
    as forgetting.
    """

    def __init__(self) -> None:
        self.versions: dict[str, str | None] = {}
        self.journals: dict[str, Journal] = {}  # By tenant.
        self.listings: dict[str, Listing] = {}
        self.written: dict[str, OwnWrite] = {}  # By the mark of each one's line in the journal.
        self._renewed = time.monotonic()
        self._misled = False

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def renew(self) -> Self:
        """Let the next reads see all that has been written so far."""
        self.versions.clear()
        self.journals.clear()
        self._renewed = time.monotonic()
        return self

    def distrust(self) -> None:
        """Stop using listings, after a conflict: it may come from an edit that no journal names."""
        self._misled = True
        self.renew()

    def is_recent(self, listing: Listing) -> bool:
        """Tell whether it was recent enough to vouch for files when the glance was last renewed."""
        return listing.at >= self._renewed - LISTING_SECONDS

    def find_version(self, key: str, tenant: str) -> tuple[bool, str | None]:
        """Return whether the file's version is known without asking, and if so what it is."""
        if key in self.versions:
            return True, self.versions[key]
        listing, journal = self.listings.get(tenant), self.journals.get(tenant)
        if self._misled or not (listing and journal and self.is_recent(listing)):
            return False, None
        if (lines := journal.list_since(listing.mark)) is None:
            return False, None
        version = listing.versions.get(key)
        for mark in (mark for mark, changed in lines if changed == key):
            if (own := self.written.get(mark)) is None:
                # Another's line may stand before or after ours, whichever write came first.
                return False, None
            version = own.version
        return True, version


_current: ContextVar[Glance | None] = ContextVar("glance", default=None)
get_current = _current.get
