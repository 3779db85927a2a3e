"""Sessions: starting, listing, naming and archiving them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce

import numpy as np

from memory import meter
from memory.errors import InvalidInput, NotFound
from memory.formats import cards, contents, layout
from memory.formats.escaping import escape_line
from memory.formats.items import Item, get_current_second, make_id, read_time, write_time
from memory.formats.layout import Location, Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.index.tenant import Index
from memory.kinds import ItemKind, Role

MAX_TITLE_CHARS = 200
OPENING_CHARS = 60

_FIELD = re.compile(r"^[-*] (\w+): *(\S+)", re.MULTILINE)
_REOPENED = re.compile(r"^[-*] reopened:.*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Outline:
    """What the index alone can say of a session."""

    space: Space
    id: str
    messages: int
    first_at: datetime | None
    last_at: datetime | None
    archived: bool


@dataclass(frozen=True)
class Session:
    space: Space
    id: str
    title: str  # The one that it was given, or else its opening words.
    platform: str
    messages: int
    started: datetime | None
    updated: datetime | None
    archived: bool


def make_session_id() -> str:
    """Return a new id that sorts by date, which keeps the folder easy to browse."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{make_id()[:10]}"


def start(catalog: Catalog, space: Space, title: str = "", platform: str = "") -> Session:
    id, now = make_session_id(), get_current_second()
    catalog.files.write(layout.get_card_key(space, id), format_card(title, now, platform), None)
    meter.count("sessions")
    return Session(space, id, redact(title.strip()), platform, 0, now, now, archived=False)


def format_card(title: str, started: datetime, platform: str) -> str:
    fields = {"started": write_time(started), "platform": platform}
    lines = "".join(f"- {name}: {value}\n" for name, value in fields.items() if value)
    return f"{_format_heading(title)}\n\n{lines}"


def exists(catalog: Catalog, space: Space, id: str) -> bool:
    if not layout.is_id(id):
        return False
    with catalog.open_index(space) as index:
        table = index.table
        return layout.get_card_key(space, id) in table.seen or table.has_messages(space, id)


def get(catalog: Catalog, spaces: Collection[Space], id: str) -> Session:
    for space in spaces:
        if exists(catalog, space, id):
            with catalog.open_index(space) as index:
                at = index.table.rows["at"][index.table.find_transcript(space, id)]
                times = (int(at.min()), int(at.max())) if len(at) else (0, 0)
                return describe(catalog, _build_outline(index, space, id, len(at), *times))
    raise NotFound("There is no such session.")


def list_outlines(catalog: Catalog, spaces: Collection[Space]) -> list[Outline]:
    """Return every session in the spaces, the latest first."""
    with catalog.open_indexes(spaces) as indexes:
        found = [outline for index in indexes for outline in _build_outlines(index, set(spaces))]
    return sorted(
        found, key=lambda outline: (_get_last_activity(catalog, outline), outline.id), reverse=True
    )


def find_titled(
    catalog: Catalog, spaces: Collection[Space], terms: Collection[bytes]
) -> set[tuple[Space, str]]:
    """Return the space and id of each session whose title has all of the terms."""
    found = set()
    with catalog.open_indexes(spaces) as indexes:
        for index in indexes if terms else ():
            table = index.table
            for number in reduce(np.intersect1d, map(table.titles.find, terms)).tolist():
                path, id = table.sessions[number].split(" ")
                found.add((Space(path), id))
    return {(space, id) for space, id in found if space in spaces}


def describe(catalog: Catalog, outline: Outline) -> Session:
    space, id = outline.space, outline.id
    card = catalog.files.read(layout.get_card_key(space, id)).text
    started = outline.first_at or _parse_time(card, "started")
    return Session(
        space,
        id,
        cards.parse_title(card) or _read_opening_words(catalog, space, id),
        read_platform(catalog, space, id),
        outline.messages,
        started,
        outline.last_at or started,
        outline.archived,
    )


def read_platform(catalog: Catalog, space: Space, id: str) -> str:
    fields: dict[str, str] = dict(
        _FIELD.findall(catalog.files.read(layout.get_card_key(space, id)).text)
    )
    return fields.get("platform", "")


def read_title(catalog: Catalog, space: Space, id: str) -> str:
    return cards.parse_title(catalog.files.read(layout.get_card_key(space, id)).text)


def rename(catalog: Catalog, space: Space, id: str, title: str) -> None:
    heading = _format_heading(title)

    def retitle(card: str) -> str:
        text, replaced = cards.TITLE.subn(lambda _: heading, card, count=1)
        return text if replaced else f"{heading}\n\n{card}"

    catalog.files.update(layout.get_card_key(space, id), retitle)


def archive(catalog: Catalog, space: Space, id: str) -> None:
    """Mark the session as archived.

    The transcript stays where it is, so archiving can't race with an append or break a link.
    """
    catalog.files.update(
        layout.get_archive_key(space, id), lambda text: text or format_archive_note(id)
    )


def set_archived(catalog: Catalog, space: Space, id: str, archived: bool) -> None:
    """Archive or reopen the session by someone's choice, which upkeep doesn't reverse."""
    if not (archived or catalog.files.read(layout.get_archive_key(space, id)).text):
        return

    def note(card: str) -> str:
        card = _REOPENED.sub("", card)
        line = f"- reopened: {write_time(get_current_second())}\n"
        return card if archived else f"{card.rstrip() or '#'}\n{line}"

    catalog.files.update(layout.get_card_key(space, id), note)
    (archive if archived else unarchive)(catalog, space, id)


def is_held_open(catalog: Catalog, outline: Outline) -> bool:
    """Tell whether someone has reopened the session since its last message."""
    card = catalog.files.read(layout.get_card_key(outline.space, outline.id)).text
    reopened = _parse_time(card, "reopened")
    return bool(reopened and outline.last_at and reopened >= outline.last_at)


def format_archive_note(id: str) -> str:
    return f"[Session {id}](../sessions/{id}/) was archived on {datetime.now(UTC):%Y-%m-%d}.\n"


def delete(catalog: Catalog, space: Space, id: str) -> None:
    """Delete the session's own files. See `upkeep.forgetting` for what was made from them."""
    for key in catalog.files.backend.list_versions(layout.get_session_folder(space, id)):
        catalog.files.delete(key)
    unarchive(catalog, space, id)


def unarchive(catalog: Catalog, space: Space, id: str) -> None:
    catalog.files.delete(layout.get_archive_key(space, id))


def list_summary_files(catalog: Catalog, space: Space, id: str) -> list[Location]:
    keys = sorted(catalog.files.backend.list_versions(layout.get_session_folder(space, id)))
    return [where for where in map(layout.locate, keys) if where and where.kind == ItemKind.SUMMARY]


def list_summaries(catalog: Catalog, space: Space, id: str, *, latest: bool = False) -> list[Item]:
    """Return the parts of the session's summary, oldest first.

    The `latest` are those in two files.
    """
    return [
        span.item
        for where in list_summary_files(catalog, space, id)[-2 if latest else 0 :]
        for span in contents.read(where, catalog.files.read(where.key).text)
    ]


def list_summaries_from(
    catalog: Catalog, space: Space, id: str, at: datetime, count: int
) -> list[Item]:
    """Return some parts of the summary, from that time on if there are enough.

    It reads no others.
    """
    folder = f"{layout.get_session_folder(space, id)}/"
    with catalog.open_index(space) as index:
        table = index.table
        rows = table.rows.find("kind", contents.KINDS.index(ItemKind.SUMMARY))
        files = table.rows["file"][rows]
        rows = rows[
            np.isin(files, [n for n in np.unique(files) if table.files[n].startswith(folder)])
        ]
        rows = rows[np.argsort(table.rows["at"][rows], kind="stable")]
        first = int(table.rows["at"][rows].searchsorted(int(at.timestamp())))
        return index.read_items(rows[max(min(first, len(rows) - count), 0) :][:count])


def read_rollup(catalog: Catalog, space: Space, id: str) -> Item | None:
    """Return the summary of the session's older summaries."""
    where = layout.require_location(layout.get_rollup_key(space, id))
    return next((s.item for s in contents.read(where, catalog.files.read(where.key).text)), None)


def _format_heading(title: str) -> str:
    if len(title) > MAX_TITLE_CHARS:
        raise InvalidInput(f"A title can have at most {MAX_TITLE_CHARS} characters.")
    return f"# {escape_line(redact(title.strip()))}".rstrip()


def _build_outlines(index: Index, spaces: set[Space]) -> list[Outline]:
    table = index.table
    live = table.rows["audience"] > 0
    session, at = table.rows["session"][live], table.rows["at"][live]
    counts = np.bincount(session, minlength=len(table.sessions))
    first, last = np.full(len(counts), 2**62), np.full(len(counts), -(2**62))
    np.minimum.at(first, session, at)
    np.maximum.at(last, session, at)
    cards = filter(None, (layout.locate(key) for key in table.seen if key.endswith("session.md")))
    found = {(card.space, card.session): (0, 0, 0) for card in cards if card.kind == ItemKind.CARD}
    for number in (np.flatnonzero(counts[1:]) + 1).tolist():
        path, id = table.sessions[number].split(" ")
        found[Space(path), id] = (int(counts[number]), int(first[number]), int(last[number]))
    return [
        _build_outline(index, *key, *figures) for key, figures in found.items() if key[0] in spaces
    ]


def _build_outline(
    index: Index, space: Space, id: str, count: int, first: int, last: int
) -> Outline:
    times = [datetime.fromtimestamp(at, UTC) if count else None for at in (first, last)]
    archived = layout.get_archive_key(space, id) in index.table.seen
    return Outline(space, id, count, times[0], times[1], archived)


def _get_last_activity(catalog: Catalog, outline: Outline) -> float:
    at = outline.last_at or _parse_time(
        catalog.files.read(layout.get_card_key(outline.space, outline.id)).text, "started"
    )
    return at.timestamp() if at else 0


def _parse_time(card: str, field: str) -> datetime | None:
    try:
        return read_time(dict(_FIELD.findall(card)).get(field, ""))
    except ValueError:
        return None


def _read_opening_words(catalog: Catalog, space: Space, id: str) -> str:
    with catalog.open_index(space) as index:
        first = index.read_items(index.table.find_transcript(space, id)[:3])
    first = catalog.drop_hidden(first)
    text = next((item.text for item in first if item.role == Role.USER and not item.drew_on), "")
    words = " ".join(text[: OPENING_CHARS * 4].split())
    return words if len(words) <= OPENING_CHARS else words[: OPENING_CHARS - 1].rstrip() + "…"
