"""Text files over a backend: cached, written conditionally, and noted in the journal."""

import logging
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from memory import meter
from memory.errors import Conflict, InvalidInput, StoreError, UnknownFormat
from memory.storage import journal
from memory.storage.backend import Backend
from memory.storage.encoding import decode, normalise_newlines
from memory.storage.lru import ByteCache
from memory.storage.retry import retry_on_conflict

log = logging.getLogger(__name__)

FORMAT = 1
FORMAT_KEY = "FORMAT"


@dataclass(frozen=True, slots=True)
class File:
    text: str = ""
    version: str | None = None  # None when there is no such file.


class Files:
    def __init__(self, backend: Backend, cache_bytes: int) -> None:
        self.backend = backend
        self.cache: ByteCache[File] = ByteCache(cache_bytes, _estimate_size, "files")
        check_format(backend)

    def read(self, key: str, known: str | None = None) -> File:
        """Return the file as it is now: a cached copy is used only if its version still holds.

        `known` is a version that the caller has just seen, which is not asked for again.
        """
        cached = self.cache.get(
            key, lambda file: file.version == (known or self.backend.get_version(key))
        )
        return cached or self._keep(key, self.read_once(key))

    def read_once(self, key: str) -> File:
        """Read without caching, since bulk reading would only flush the cache."""
        with meter.measure_time("file_seconds", "read"):
            blob = self.backend.read(key)
        meter.count("file_bytes", "read", by=len(blob.data) if blob else 0)
        return File(decode(blob.data), blob.version) if blob else File()

    def write(self, key: str, text: str, expect: str | None) -> File:
        text = normalise_newlines(text).lstrip("\ufeff")  # As any other process will read it.
        try:
            data = text.encode()
        except UnicodeEncodeError:
            raise InvalidInput("The text is not valid Unicode.") from None
        with meter.measure_time("file_seconds", "write"):
            file = self._keep(key, File(text, self.backend.write(key, data, expect)))
        meter.count("file_bytes", "write", by=len(data))
        self.announce(key)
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

        retry_on_conflict(attempt)

    def announce(self, key: str) -> None:
        try:
            journal.append(self.backend, journal.get_tenant(key), [key])
        except StoreError as error:
            # The write itself is safe, and readers will find it as they would a hand edit.
            log.warning("The change journal was not updated. %s", error)

    def _keep(self, key: str, file: File) -> File:
        self.cache.put(key, file)
        return file


def _estimate_size(file: File) -> int:
    return sys.getsizeof(file.text) + 500  # The key, the version and the cache's own entries.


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
