"""JSON of any size, one element at a time.

The standard decoder reads each element. Unlike streaming parsers, it takes the halves of
surrogate pairs and the raw control characters that real exports hold.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from memory.importers.bundle import MAX_WHOLE_CHARS, DamagedFile, Entry

CHUNK_CHARS = 2**20
_SPACE = re.compile(r"[\s\x1a\0]*")
_DECODER = json.JSONDecoder(strict=False)
_LONGEST_TOKEN = 12  # An error this near the end of the buffer may only be a cut.


class Scanner:
    def __init__(self, entry: Entry, stream: IO[str]) -> None:
        self._entry, self._stream = entry, stream
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """Return the next character that isn't space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space is not None
            self._at = space.end()
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def read_value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._text) - _LONGEST_TOKEN
                if not (near_end or error.msg.startswith("Unterminated")):
                    raise self._make_error("is not valid JSON", error.pos) from None
                if not self._fill():
                    raise self._make_error("is cut short", len(self._text)) from None
            except (RecursionError, ValueError):
                raise self._make_error("is nested too deeply, or has an endless number") from None
            else:
                length = end - self._at
                if end < len(self._text) - _LONGEST_TOKEN or not self._fill():
                    self._at += length
                    return value

    def read_elements(self) -> Iterator[Any]:
        for _ in self._iterate_between("[", "]"):
            yield self.read_value()

    def read_keys(self) -> Iterator[str]:
        """Yield an object's keys. The caller reads each key's value before it asks for the next."""
        for _ in self._iterate_between("{", "}"):
            key = str(self.read_value())
            self._expect(":")
            yield key

    def _iterate_between(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            if not found:
                raise self._make_error("is cut short")
            if found in "`/#":
                raise self._make_error("is not valid JSON: it has a comment or a code fence")
            raise self._make_error("is not valid JSON")
        self._at += 1

    def _fill(self) -> bool:
        buffered = len(self._text) - self._at
        if buffered > MAX_WHOLE_CHARS:
            raise self._make_error(f"has an entry of over {MAX_WHOLE_CHARS // 2**20} MB")
        # Doubling keeps the time linear when one element spans many chunks.
        if not (more := self._stream.read(max(CHUNK_CHARS, buffered))):
            self._entry.position = self._entry.size
            return False
        self._line += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :] + more, 0
        self._entry.position = min(self._entry.position + len(more), self._entry.size)
        return True

    def _make_error(self, what: str, at: int | None = None) -> DamagedFile:
        line = self._line + self._text.count("\n", 0, self._at if at is None else at)
        return DamagedFile(f"{self._entry.path} {what} (line {line:,}).")


@contextmanager
def open_scanner(entry: Entry) -> Iterator[Scanner]:
    with entry.open_text() as stream:
        entry.position = 0
        yield Scanner(entry, stream)


def load(entry: Entry | None) -> Any:
    if entry is None:
        return None
    with open_scanner(entry) as scanner:
        return scanner.read_value() if scanner.peek() else None


def read_objects(entry: Entry | None, *wrappers: str) -> Iterator[dict[str, Any]]:
    """Yield the objects of an array, bare or under one of the `wrappers`; or one; or one a line."""
    if entry is None:
        return
    with open_scanner(entry) as scanner:
        while mark := scanner.peek():
            found = scanner.read_elements() if mark == "[" else _unwrap(scanner, wrappers)
            yield from (each for each in found if isinstance(each, dict))


def _unwrap(scanner: Scanner, wrappers: tuple[str, ...]) -> Iterator[Any]:
    fields, wrapped = {}, False
    for key in scanner.read_keys():
        if key in wrappers and scanner.peek() == "[":
            wrapped = True
            yield from scanner.read_elements()
        else:
            fields[key] = scanner.read_value()
    if not wrapped:
        yield fields
