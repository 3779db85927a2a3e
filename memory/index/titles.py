"""Which sessions have each term in their title."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.index.postings import Postings
from memory.index.rows import grow
from memory.index.terms import extract_terms

PREFIX = "title_"  # Of its arrays in a snapshot.


class Titles:
    """Like rows, titles are only appended or marked as gone."""

    def __init__(self, saved: Mapping[str, NDArray[Any]] | None = None) -> None:
        own = {k.removeprefix(PREFIX): v for k, v in (saved or {}).items() if k.startswith(PREFIX)}
        self._postings = Postings(own)
        self._sessions = np.array(own.get("sessions", ()), np.int32)  # 0 once the title is gone.
        self._count = len(self._sessions)

    @property
    def nbytes(self) -> int:
        return self._postings.nbytes + self._sessions.nbytes

    def has_gone(self) -> bool:
        """Return whether it still holds the terms of a title that was changed or removed."""
        return not self._sessions[: self._count].all()

    def add(self, session: int, title: str) -> None:
        if terms := extract_terms(title):
            self._postings.add(self._count, terms)
            self._sessions = grow(self._sessions, self._count + 1)
            self._sessions[self._count] = session
            self._count += 1

    def remove(self, session: int) -> None:
        self._sessions[self._sessions == session] = 0

    def has_session(self, session: int) -> bool:
        return bool((self._sessions == session).any())

    def find(self, term: bytes) -> NDArray[np.int32]:
        if not self._count:
            return self._sessions[:0]
        sessions = self._sessions[self._postings.find(term)[0]]
        return sessions[sessions > 0]

    def list_sessions(self) -> list[int]:
        return [session for session in self._sessions.tolist() if session]

    def make_arrays(self) -> dict[str, NDArray[Any]]:
        live = self._sessions > 0
        numbers = np.where(live, np.cumsum(live) - 1, -1).astype(np.int32)
        arrays = self._postings.merge(numbers) | {"sessions": self._sessions[live]}
        return {PREFIX + name: values for name, values in arrays.items()}
