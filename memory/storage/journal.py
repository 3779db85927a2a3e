"""A short list of the files that changed last, from which other processes catch up.

There is one for each person and one for each team, so a search of 200 channels checks one file.
It is only a shortcut: a reader that has lost its place compares every file's version instead.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from memory.storage.backend import Backend
from memory.storage.retry import retry_on_conflict

NAME = "changes.log"
LENGTH = 128
SLACK = 32  # More lines, so that most writes only add to the file.


@dataclass(frozen=True)
class Position:
    version: str | None = None
    mark: str = ""  # Of the last line read. Marks are random, so a restored log can't fool us.


@dataclass(frozen=True)
class Journal:
    lines: Sequence[str] = ()  # Each a mark and a key.
    version: str | None = None

    @property
    def end(self) -> Position:
        return Position(self.version, self.lines[-1].partition(" ")[0] if self.lines else "")

    def list_since(self, mark: str) -> list[tuple[str, str]] | None:
        """Return the mark and key of each line after the one with `mark`, or None if none has."""
        found: list[tuple[str, str]] = []
        for line in reversed(self.lines):
            own, _, key = line.partition(" ")
            if own == mark:
                return found[::-1]
            found.append((own, key))
        return None


@lru_cache(maxsize=4096)  # A search asks for each of its spaces.
def get_tenant(key: str) -> str:
    """Return the person or team that a file belongs to."""
    return "/".join(key.split("/", 2)[:2])


def get_key(tenant: str) -> str:
    return f"{tenant}/{NAME}"


def is_journal(key: str) -> bool:
    return key == get_key(get_tenant(key))


def read(backend: Backend, tenant: str) -> Journal:
    blob = backend.read(get_key(tenant))
    if blob is None:
        return Journal()
    finished, _, _unfinished = blob.data.decode(errors="replace").rpartition("\n")
    return Journal(finished.splitlines(), blob.version)


def append(
    backend: Backend, tenant: str, keys: Sequence[str], last_read: Journal | None = None
) -> Journal:
    """Add a line for each key, and return the journal. `last_read` saves reading it, if current."""
    own, guesses = get_key(tenant), [last_read] if last_read else []

    def attempt() -> Journal:
        old = guesses.pop() if guesses else read(backend, tenant)
        new = [f"{secrets.token_hex(6)} {key}" for key in keys]
        lines = [*old.lines, *new]
        if len(lines) > LENGTH + SLACK:
            lines = lines[-LENGTH:]
            version = backend.write(own, _encode(lines), old.version, durable=False)
        else:
            version = backend.extend(own, _encode(old.lines), _encode(new), old.version)
        return Journal(lines, version)

    return retry_on_conflict(attempt)


def _encode(lines: Sequence[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
