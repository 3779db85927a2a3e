"""The messages of a session, kept in bounded segments."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np

from memory.errors import InvalidInput
from memory.formats import layout, records
from memory.formats.items import LIVE, RESERVED, ROLES, Citation, Item, get_current_second, make_id
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.tenant import Index
from memory.kinds import ItemKind, Role
from memory.spaces import lookup, replies, revisions
from memory.spaces.bookkeeping import citations, tombstones
from memory.storage.files import File
from memory.storage.retry import retry_on_conflict

SEGMENT_CHARS = 32_000  # An append rewrites one segment, so this bounds its cost.
MAX_MESSAGE_CHARS = 1_000_000
MAX_LABEL_CHARS = 1000


@dataclass(frozen=True, slots=True)
class Message:
    """A message to store. One whose `source_id` is already in the session is stored once."""

    text: str
    role: str = Role.USER
    author: str = ""
    at: datetime | None = None  # Now, if not given. UTC, if it has no zone.
    source_id: str = ""
    speaker: str = ""
    link: str = ""
    sources: tuple[Citation, ...] = ()
    drew_on: frozenset[Space] = frozenset()
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class AddResult:
    items: list[Item]  # One for each message given; for a repeat, the one stored before.
    new: int  # Neither repeats nor forgotten.


@dataclass(frozen=True)
class Page:
    items: list[Item]
    offset: int
    total: int


def add(catalog: Catalog, space: Space, session: str, messages: Sequence[Message]) -> AddResult:
    """Store the messages durably. The session is created, or leaves the archive, if need be.

    Secrets are redacted. A message that was forgotten is not stored again, and a reply is not kept
    if something that it was made from has been forgotten meanwhile.
    """
    mark = layout.get_archive_key(space, session)
    items = [_make_item(space, session, message) for message in messages]
    citations.record(catalog, space, {other for item in items for other in item.drew_on})
    firsts = {item.source_id or item.id: item for item in reversed(items)}
    is_forgotten = tombstones.load_matcher(catalog, space)
    wanted = [i for i in items if firsts[i.source_id or i.id] is i and not is_forgotten(i)]
    waiting = deque(wanted)
    earlier: dict[str, Item] = {}
    while waiting:
        with catalog.open_index(space) as index:
            retry_on_conflict(lambda: _fill_segment(catalog, index, waiting, earlier))
    new = len(wanted) - len(earlier)
    if new:
        catalog.files.delete(mark)
    _withdraw_orphans(catalog, list(firsts.values()))
    stored = firsts | earlier
    return AddResult([stored[item.source_id or item.id] for item in items], new)


def read(
    catalog: Catalog,
    space: Space,
    session: str,
    readable: Collection[Space],
    *,
    offset: int | None = None,
    limit: int = 100,
    around: str = "",
) -> Page:
    """Return messages in order: from `offset`, the page with the id `around`, or the latest.

    Replies that drew on a space outside `readable` are left out.
    """
    if limit < 1 or (offset or 0) < 0:
        raise InvalidInput("The limit must be at least 1, and the offset at least 0.")
    with catalog.open_index(space) as index:
        table = index.table
        rows = table.find_transcript(space, session)
        rows = rows[table.flag_readable(readable)[table.rows["audience"][rows]]]
        positions = np.flatnonzero(table.rows["key"][rows] == hash_text(around))
        if around and len(positions):
            offset = int(positions[0]) // limit * limit
        elif offset is None:
            offset = max(len(rows) - limit, 0)
        items = index.read_items(rows[offset : offset + limit])
    return Page([item for item in items if item.audience <= set(readable)], offset, len(rows))


def clean_text(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise InvalidInput(f"A message can have at most {MAX_MESSAGE_CHARS:,} characters.")
    return redact(text)


def _withdraw_orphans(catalog: Catalog, items: Sequence[Item]) -> None:
    """Take back the replies whose sources have gone meanwhile.

    Forgetting removes a source and then looks for replies. We write and then look: one sees.
    """
    sources = {each for item in items for each in item.made_from if not each.id.startswith(LIVE)}
    gone = sources - {citation for citation, _ in lookup.locate_files(catalog, sources)}
    orphans = [item for item in items if not gone.isdisjoint(item.made_from)]
    revisions.revise(
        catalog,
        (item.citation for item in orphans),
        lambda item: None if item.question in gone else replies.make_marker(item),
    )


def _make_item(space: Space, session: str, message: Message) -> Item:
    if message.role not in ROLES:
        raise InvalidInput(f"A message's role is one of: {', '.join(ROLES)}.")
    if RESERVED & message.details.keys():
        raise InvalidInput(f"A message's details can't be named: {', '.join(sorted(RESERVED))}.")
    if max(len(message.author), len(message.source_id)) > MAX_LABEL_CHARS:
        raise InvalidInput(f"An author or source id can have at most {MAX_LABEL_CHARS} characters.")
    at = message.at or get_current_second()
    if not 1900 <= at.year <= 9000:
        raise InvalidInput("A message's time must lie between the years 1900 and 9000.")
    return Item(
        make_id(),
        ItemKind.MESSAGE,
        space,
        clean_text(message.text),
        message.author or message.role,
        at if at.tzinfo else at.replace(tzinfo=UTC),
        session,
        message.role,
        message.speaker,
        message.source_id,
        message.link,
        message.sources,
        message.drew_on.union(source.space for source in message.sources) - {space},
        message.details,
    )


def _fill_segment(
    catalog: Catalog, index: Index, waiting: deque[Item], earlier: dict[str, Item]
) -> None:
    """Move as many waiting items as fit into the session's last segment."""
    key, file = _open_segment(catalog, index, waiting[0].space, waiting[0].session)
    text = records.terminate(file.text)
    taken = 0
    repeats: dict[str, Item] = {}
    for item in waiting:
        if len(text) >= SEGMENT_CHARS and len(repeats) < taken:
            break
        taken += 1
        same = index.table.find_by_source_id(item.space, item.session, item.source_id)
        if stored := index.read_items(same[:1]):
            repeats[item.source_id] = stored[0]
        else:
            text += records.write(item)
    if len(repeats) < taken:
        written = catalog.files.write(key, text, file.version)
        if file.text.endswith("\n\n"):  # Then no record in it has changed.
            written.parsed.update(file.parsed)
        index.absorb(key, written)
    earlier.update(repeats)
    for _ in range(taken):
        waiting.popleft()


def _open_segment(catalog: Catalog, index: Index, space: Space, session: str) -> tuple[str, File]:
    """Return the segment to append to.

    It is indexed as read, so that a conditional write rules out repeats.
    """
    index.refresh()
    number = index.table.find_last_segment(space, session)
    while True:
        key = layout.get_segment_key(space, session, number)
        file = index.read_file(key)
        if len(file.text) < SEGMENT_CHARS:
            return key, file
        number += 1
        # Its last writer may not have yet, and whoever learns of the next segment skips this one.
        catalog.files.announce(key)
