"""Text files over a backend: cached, written conditionally, and noted in the journal."""

import logging
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memory import meter
from memory.errors import Conflict, InvalidInput, StoreError, UnknownFormat
from memory.storage import glance, journal
from memory.storage.backend import Backend
from memory.storage.encoding import decode, normalise_newlines
from memory.storage.journal import Journal, Position
from memory.storage.lru import ByteCache
from memory.storage.retry import retry_on_conflict

log = logging.getLogger(__name__)

FORMAT = 1
FORMAT_KEY = "FORMAT"


@dataclass(frozen=True, slots=True)
class File:
    text: str = ""
    version: str | None = None  # None when there is no such file.
    # What readers have made of parts of the text, by where each starts. It goes with the text.
    parsed: dict[int, Any] = field(default_factory=dict, compare=False, repr=False)


class Files:
    def __init__(self, backend: Backend, cache_bytes: int) -> None:
        self.backend = backend
        self.cache: ByteCache[File] = ByteCache(cache_bytes, _estimate_size, "files")
        check_format(backend)

    def get_version(self, key: str) -> str | None:
        if (current := glance.get_current()) is None:
            return self.backend.get_version(key)
        is_known, version = current.find_version(key, journal.get_tenant(key))
        current.versions[key] = version if is_known else self.backend.get_version(key)
        return current.versions[key]

    def read(self, key: str, known: str | None = None) -> File:
        """Return the file as it is now: a cached copy is used only if its version still holds.

        `known` is a version that the caller has just seen, which is not asked for again.
        """
        cached = self.cache.get(key, lambda file: file.version == (known or self.get_version(key)))
        if cached:
            return cached
        current = glance.get_current()
        if current and current.find_version(key, journal.get_tenant(key)) == (True, None):
            return File()
        return self._keep(key, self.read_once(key))

    def read_once(self, key: str) -> File:
        """Read from the backend, and add no file to the cache, which bulk reading would flush."""
        with meter.measure_time("file_seconds", "read"):
            blob = self.backend.read(key)
        meter.count("file_bytes", "read", by=len(blob.data) if blob else 0)
        file = File(decode(blob.data), blob.version) if blob else File()
        if current := glance.get_current():
            current.versions[key] = file.version
        return self._keep(key, file) if key in self.cache else file

    def read_journal(self, tenant: str, position: Position) -> Journal | None:
        """Return the tenant's journal, or None if it has not changed since `position`."""
        current, key = glance.get_current(), journal.get_key(tenant)
        if current is None:
            unchanged = self.backend.get_version(key) == position.version
            return None if unchanged else journal.read(self.backend, tenant)
        found = current.journals.get(tenant)
        # Another thread may have taken the position past the end of this thread's copy.
        if found is None or (found.end != position and found.list_since(position.mark) is None):
            found = current.journals[tenant] = journal.read(self.backend, tenant)
        return None if found.version == position.version else found

    def write(self, key: str, text: str, expect: str | None) -> File:
        text = normalise_newlines(text).lstrip("\ufeff")  # As any other process will read it.
        try:
            data = text.encode()
        except UnicodeEncodeError:
            raise InvalidInput("The text is not valid Unicode.") from None
        current = glance.get_current()
        try:
            with meter.measure_time("file_seconds", "write"):
                version = self.backend.write(key, data, expect)
        except Conflict:
            if current:
                current.distrust()
            raise
        file = self._keep(key, File(text, version))
        meter.count("file_bytes", "write", by=len(data))
        if (mark := self.announce(key)) and current:
            current.written[mark] = glance.OwnWrite(expect, version)
            current.versions[key] = version
        return file

    def update(self, key: str, change: Callable[[str], str]) -> File:
        """Apply `change` to the latest text, again if another writer got there first."""

        def attempt() -> File:
            file = self.read(key)
            text = change(file.text)
            return file if text == file.text else self.write(key, text, file.version)

        return retry_on_conflict(attempt)

    def delete(self, key: str) -> None:
        def attempt() -> None:
            if version := self.backend.get_version(key):
                self.backend.delete(key, version)
                self.cache.drop(key)
                self.announce(key)

        if glance.get_current() is None or self.get_version(key):
            retry_on_conflict(attempt)

    def announce(self, key: str) -> str:
        """Note in the journal that the file changed. Return the line's mark, or "" on failure."""
        current, tenant = glance.get_current(), journal.get_tenant(key)
        last_read = current.journals.get(tenant) if current else None
        if current:
            current.renew()
        try:
            written = journal.append(self.backend, tenant, [key], last_read)
        except StoreError as error:
            # The write itself is safe, and readers will find it as they would a hand edit.
            log.warning("The change journal was not updated. %s", error)
            if current:
                current.distrust()
            return ""
        if current:  # The append was conditional, so no line of another writer is missing.
            current.journals[tenant] = written
        return written.end.mark

    def _keep(self, key: str, file: File) -> File:
        self.cache.put(key, file)
        return file


def _estimate_size(file: File) -> int:
    # Beside the text: what is parsed from it, the key, the version and the cache's own entries.
    return sys.getsizeof(file.text) + 3 * len(file.text) + 500


def check_format(backend: Backend) -> None:
    blob = backend.read(FORMAT_KEY)
    if blob is None:
        with suppress(Conflict):
            backend.write(FORMAT_KEY, f"{FORMAT}\n".encode(), None)
    elif (found := decode(blob.data).strip()) != str(FORMAT):
        raise UnknownFormat(
            f"This memory is in format {found[:20]!r} and this Rosemary reads format {FORMAT}: "
            "upgrade Rosemary."
            if found[:1].isdigit()
            else f"{backend}/{FORMAT_KEY} is damaged: put the format's number in it. "
            f"This Rosemary writes {FORMAT}."
        )


def check_conditions(backend: Backend) -> None:
    """Raise unless the backend takes a write if its condition holds, and only then."""
    check_format(backend)
    _check_true_conditions(backend)
    for untrue in (None, "0" * 32):
        with suppress(Conflict):
            backend.write(FORMAT_KEY, f"{FORMAT}\n".encode(), untrue)
            raise StoreError(f"{backend} ignores conditional writes, which Rosemary needs.")


def _check_true_conditions(backend: Backend) -> None:
    key = f".probes/{secrets.token_hex(8)}"  # Its own, as several machines may start at once.
    try:
        first = backend.write(key, b"1", None, durable=False)
        backend.delete(key, backend.write(key, b"2", first, durable=False))
    except Conflict:
        raise StoreError(
            f"{backend} refuses a conditional write whose condition holds, so no file could be "
            "updated: use a server that supports If-Match."
        ) from None
