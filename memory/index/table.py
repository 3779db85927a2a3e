"""The items of one person or one team, as rows and postings that follow their files."""

import zlib
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.formats import cards, contents
from memory.formats.items import ROLES, Item, Span
from memory.formats.layout import Location, Space, parse_segment_number
from memory.index import traits
from memory.index.postings import Postings
from memory.index.replies import cues, linking
from memory.index.rows import COLUMNS, Names, Rows, hash_text
from memory.index.snapshot import Snapshot
from memory.index.terms import extract_emoji, get_word_terms, split_words
from memory.index.titles import Titles
from memory.kinds import ItemKind
from memory.storage.files import File

HIDDEN = " hidden"  # Ends the audience of a hidden row, as a space that nobody can read.


class IndexedFile(NamedTuple):
    """A file as it was last indexed."""

    version: str
    length: int
    checksum: int


class Table:
    """Rows are only ever appended or marked as gone; a snapshot leaves the gone ones out."""

    def __init__(self, snapshot: Snapshot | None = None) -> None:
        tables, arrays = snapshot or ({}, None)
        self.rows = Rows(arrays)
        self.postings = Postings(arrays)
        self.titles = Titles(arrays)
        self.files = Names(tables.get("files", [""]))
        self.sessions = Names(tables.get("sessions", [""]))  # "space session"
        self.audiences = Names(tables.get("audiences", [""]))  # Its space, then those it drew on.
        self.authors = Names(tables.get("authors", [""]))  # "speaker\nname"
        self.seen = {
            key: IndexedFile(*seen)
            for key, seen in zip(self.files.names, tables.get("seen", ()), strict=False)
            if seen
        }
        self.changes = 0  # Rows and titles added or gone since the snapshot.
        self._linked = self.rows.count  # The rows that there were when replies were last linked,
        self._edited = False  # and whether any have gone or moved since.
        self._last: dict[int, int] = {}  # A session's last row, once it has been looked up.
        self._hidden: tuple[frozenset[str], int] | None = None  # As last applied, with `changes`.

    @property
    def nbytes(self) -> int:
        names = len(self.sessions) + len(self.audiences) + len(self.authors)
        arrays = self.rows.nbytes + self.postings.nbytes + self.titles.nbytes
        return arrays + 450 * len(self.files) + 250 * names

    def flag_readable(self, spaces: Collection[Space]) -> NDArray[np.bool_]:
        """Flag each audience number whose items need no space outside `spaces`."""
        paths = {space.path for space in spaces}
        return np.array(
            [n in paths or paths.issuperset(n.split(" ")) for n in self.audiences.names]
        )

    def hide(self, ids: frozenset[str]) -> None:
        """Make just these items unreadable. Forgetting, which checks no audience, finds them."""
        if self._hidden == (ids, self.changes) or (self._hidden and not (ids or self._hidden[0])):
            return
        audience, names = self.rows["audience"], self.audiences
        marked = np.array([name.endswith(HIDDEN) for name in names.names])
        if ids or marked.any():
            wanted = np.isin(self.rows["key"], np.array([hash_text(id) for id in ids], np.uint64))
            for row in np.flatnonzero((wanted != marked[audience]) & (audience > 0)):
                plain = names[audience[row]].removesuffix(HIDDEN)
                audience[row] = names.intern(plain + HIDDEN if wanted[row] else plain)
                self.changes += 1
        self._hidden = (ids, self.changes)

    def find_in_space(self, space: Space) -> NDArray[np.intp]:
        """Return the live rows of one space, whatever they drew on."""
        own = np.array([name.partition(" ")[0] == space.path for name in self.audiences.names])
        return np.flatnonzero(own[self.rows["audience"]])

    def find_transcript(self, space: Space, session: str) -> NDArray[np.intp]:
        """Return the rows of a session's messages, in order."""
        number = self.sessions.find(f"{space} {session}")
        rows = self.rows.find("session", number) if number else np.empty(0, np.intp)
        as_linked = (self.rows["after"][rows[:-1]] == rows[1:]).all()
        return rows if as_linked else self._sort_session(number or 0)

    def has_messages(self, space: Space, session: str) -> bool:
        number = self.sessions.find(f"{space} {session}")
        return bool(number and self._find_last_row(number) >= 0)

    def find_by_source_id(self, space: Space, session: str, source_id: str) -> NDArray[np.intp]:
        number = self.sessions.find(f"{space} {session}")
        if not (number and source_id and self._find_last_row(number) >= 0):
            return np.empty(0, np.intp)
        rows = self.rows.find("origin", hash_text(source_id))
        return rows.compress(self.rows["session"][rows] == number)

    def find_last_segment(self, space: Space, session: str) -> int:
        number = self.sessions.find(f"{space} {session}")
        row = self._find_last_row(number) if number else -1
        return parse_segment_number(self.files[self.rows["file"][row]]) if row >= 0 else 1

    def absorb(self, where: Location, file: File) -> None:
        """Bring one file's rows up to date. If it has only grown, only the new part is read."""
        seen = self.seen.get(where.key)
        if file.version == (seen.version if seen else None):
            return
        number = self.files.intern(where.key)
        if where.kind == ItemKind.CARD:
            self._absorb_title(where, cards.parse_title(file.text), replacing=bool(seen))
        is_transcript = where.kind == ItemKind.MESSAGE
        new_session = self.sessions.find(f"{where.space} {where.session}") is None
        session = self.sessions.intern(f"{where.space} {where.session}") if is_transcript else 0
        if is_transcript and new_session:
            self._last[session] = -1
        grown = bool(seen and _extends(where, file.text, seen))
        if seen and not grown:
            gone = self.rows.find("file", number)
            self.rows["audience"][gone] = 0
            self.changes += len(gone)
        last = self._find_last_row(session) if is_transcript else -1
        spans = list(contents.read(where, file.text, seen.length if seen and grown else 0))
        self._append(spans, number, session, last)
        if file.version is None:
            del self.seen[where.key]
        else:
            self.seen[where.key] = IndexedFile(
                file.version, len(file.text), _compute_checksum(file.text)
            )
        out_of_turn = last >= 0 and self.files[self.rows["file"][last]] > where.key
        if is_transcript and (out_of_turn or (seen and not grown)):
            self._relink(session)

    def link_replies(self) -> None:
        """Bring "parent" and "root" up to date. It waits until they are needed, to work in bulk."""
        if self._edited or self._linked < self.rows.count:
            linking.update(self.rows, self.authors, self.audiences, edited=self._edited)
            self._linked, self._edited = self.rows.count, False

    def make_snapshot(self) -> Snapshot:
        self.link_replies()
        live = np.flatnonzero(self.rows["audience"])
        new_row = np.full(self.rows.count + 1, -1, np.int32)  # The spare one maps -1 to -1.
        new_row[live] = np.arange(len(live))
        arrays = {name: self.rows[name][live] for name in COLUMNS}
        for link in ("before", "after", "parent", "root"):
            arrays[link] = new_row[arrays[link]]
        tables = {
            "files": [key if key in self.seen else "" for key in self.files.names],
            "seen": [self.seen.get(key) for key in self.files.names],
            "sessions": self.sessions.list_used(
                [*np.unique(arrays["session"]).tolist(), *self.titles.list_sessions()]
            ),
            "audiences": self.audiences.list_used(np.unique(arrays["audience"]).tolist()),
            "authors": self.authors.list_used(np.unique(arrays["author"]).tolist()),
        }
        return tables, arrays | self.postings.merge(new_row) | self.titles.make_arrays()

    def _absorb_title(self, where: Location, title: str, *, replacing: bool) -> None:
        name = f"{where.space} {where.session}"
        session = self.sessions.find(name)
        if replacing and session and self.titles.has_session(session):
            self.titles.remove(session)
            self.changes += 1
        if title:
            if not session:
                session = self.sessions.intern(name)
                self._last[session] = -1
            self.titles.add(session, title)
            self.changes += 1

    def _append(self, spans: Sequence[Span], file: int, session: int, last: int) -> None:
        first = self.rows.count
        end = first + len(spans)
        rows = []
        for row, (item, start, stop) in enumerate(spans, first):
            text = item.text if _is_searchable(item) else ""
            tokens = split_words(text)
            found = list(chain.from_iterable(map(get_word_terms, tokens)))
            self.postings.add(
                row,
                [
                    *found,
                    *extract_emoji(text),
                    *traits.extract_name_terms(tokens),
                    *_list_source_terms(item),
                ],
            )
            before = after = -1
            if session:
                before = row - 1 if row > first else last
                after = row + 1 if row + 1 < end else -1
            rows.append(
                (
                    hash_text(item.id),
                    hash_text(item.source_id) if item.source_id else 0,
                    hash_text(text) if text else 0,
                    file,
                    start,
                    stop,
                    self.audiences.intern(_format_audience(item)),
                    session,
                    self.authors.intern(f"{item.speaker}\n{item.author}"),
                    int(item.at.timestamp()) if item.at else 0,
                    contents.KINDS.index(item.kind),
                    ROLES.index(item.role) if item.role in ROLES else 0,
                    min(len(found), 65535),
                    traits.compute(text, tokens) | (traits.OUTDATED if item.until else 0),
                    before,
                    after,
                    linking.UNKNOWN if session else -1,
                    row,
                    False,
                    *(cues.compute(item, tokens) if session else (0, 0, 0, 0, 0)),
                )
            )
        self.rows.extend(rows)
        self.changes += len(rows)
        if session and rows:
            if last >= 0:
                self.rows["after"][last] = first
            self._last[session] = end - 1

    def _find_last_row(self, session: int) -> int:
        if session not in self._last:
            rows = self.rows.find("session", session)
            ends = rows[self.rows["after"][rows] < 0]
            rows = ends if len(ends) == 1 else self._sort_session(session)
            self._last[session] = int(rows[-1]) if len(rows) else -1
        return self._last[session]

    def _sort_session(self, session: int) -> NDArray[np.intp]:
        rows = self.rows.find("session", session)
        files = self.rows["file"][rows]
        if not len(rows) or (files == files[0]).all():
            return rows
        files, which = np.unique(files, return_inverse=True)
        rank = np.argsort(np.argsort([self.files[number] for number in files]))
        return rows[np.argsort(rank[which], kind="stable")]

    def _relink(self, session: int) -> None:
        rows = self._sort_session(session)
        linking.unlink_moved(self.rows, self.audiences, rows)
        self._edited = True
        links = np.concatenate([[-1], rows, [-1]])
        self.rows["before"][rows] = links[:-2]
        self.rows["after"][rows] = links[2:]
        self._last[session] = int(links[-2])


def make_source_term(id: str) -> bytes:
    """Return the term that finds what was made from an item. No word begins with its mark."""
    return b"#%016x" % hash_text(id)


def _list_source_terms(item: Item) -> list[bytes]:
    # A summary is found through its session, which saves a term for every message.
    return (
        [] if item.kind == ItemKind.SUMMARY else [make_source_term(id) for _, id in item.made_from]
    )


def _is_searchable(item: Item) -> bool:
    # A reply that only quotes memory would crowd out the originals.
    return (
        bool(item.text.strip())
        and not item.details.get("quoted")
        and item.kind != ItemKind.SCHEDULED
    )


def _format_audience(item: Item) -> str:
    if not item.drew_on:
        return item.space.path
    return " ".join([item.space.path, *sorted(space.path for space in item.drew_on)])


def _compute_checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _extends(where: Location, text: str, seen: IndexedFile) -> bool:
    """Return whether the text is what was indexed, followed by whole new items."""
    if where.kind == ItemKind.MESSAGE:
        boundary = text.startswith("\n\n### ", max(seen.length - 2, 0))
    else:
        boundary = where.kind == ItemKind.FACT and text.startswith("\n- ", max(seen.length - 1, 0))
    return boundary and _compute_checksum(text[: seen.length]) == seen.checksum
