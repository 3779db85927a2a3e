"""A short list of the files that changed last, from which other processes catch up.

There is one for each person and one for each team, so a search of 200 channels checks one file.
It is only a shortcut: a reader that has lost its place compares every file's version instead.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from memory.storage.backend import Backend
from memory.storage.retry import retry_on_conflict

NAME = "changes.log"
LENGTH = 128


@dataclass(frozen=True)
class Position:
    version: str | None = None
    mark: str = ""  # Of the last line read. Marks are random, so a restored log can't fool us.


def get_tenant(key: str) -> str:
    """Return the person or team that a file belongs to."""
    return "/".join(key.split("/", 2)[:2])


def is_journal(key: str) -> bool:
    return key == f"{get_tenant(key)}/{NAME}"


def append(backend: Backend, tenant: str, keys: Sequence[str]) -> None:
    def attempt() -> None:
        lines, version = _read(backend, tenant)
        lines += [f"{secrets.token_hex(6)} {key}" for key in keys]
        data = "\n".join([*lines[-LENGTH:], ""]).encode()
        backend.write(f"{tenant}/{NAME}", data, version, durable=False)

    retry_on_conflict(attempt)


def read_since(
    backend: Backend, tenant: str, position: Position
) -> tuple[list[str] | None, Position]:
    """Return the files changed after `position` (None if that is unknown), and the new position."""
    if backend.get_version(f"{tenant}/{NAME}") == position.version:
        return [], position
    lines, version = _read(backend, tenant)
    latest = Position(version, lines[-1].partition(" ")[0] if lines else "")
    changed: list[str] = []
    for line in reversed(lines):
        mark, _, key = line.partition(" ")
        if mark == position.mark:
            return list(dict.fromkeys(reversed(changed))), latest
        changed.append(key)
    return None, latest


def _read(backend: Backend, tenant: str) -> tuple[list[str], str | None]:
    blob = backend.read(f"{tenant}/{NAME}")
    return (blob.data.decode(errors="replace").splitlines(), blob.version) if blob else ([], None)
