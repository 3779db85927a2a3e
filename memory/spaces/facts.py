"""Facts: stating them, listing them, and keeping old ones as history."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from memory.errors import InvalidInput
from memory.formats import contents, layout
from memory.formats.items import Citation, Item, get_current_second, make_id, write_time
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.tenant import Index
from memory.kinds import ItemKind
from memory.spaces import listings, lookup, revisions
from memory.spaces.bookkeeping import citations, fact_log
from memory.spaces.bookkeeping.fact_log import ChangeKind
from memory.spaces.transcripts import SEGMENT_CHARS
from memory.storage.files import File
from memory.storage.retry import retry_on_conflict

MAX_FACT_CHARS = 4000
STATED = "remembered"  # The category of what someone asked to have kept.
CHANGED = "The fact changed after you opened it."


def clean_text(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_FACT_CHARS:
        raise InvalidInput(f"A fact needs between 1 and {MAX_FACT_CHARS:,} characters.")
    return redact(text.strip())


def remember(catalog: Catalog, space: Space, text: str, **origin: Any) -> Item:
    """Store a fact. If the same speaker has stated it before, that one is returned."""
    return add(catalog, make_stated(catalog, space, text, **origin), STATED)


def make_stated(
    catalog: Catalog,
    space: Space,
    text: str,
    *,
    author: str = "",
    speaker: str = "",
    source_id: str = "",
    link: str = "",
    sources: tuple[Citation, ...] = (),
) -> Item:
    """Return a fact in someone's own words, ready to be added."""
    now = get_current_second()
    fact = Item(make_id(), ItemKind.FACT, space, clean_text(text), author, now, speaker=speaker)
    citations.record(catalog, space, {source.space for source in sources} - {space})
    return replace(fact, source_id=source_id, link=link, sources=sources)


def share(catalog: Catalog, fact: Item, channel: Space, *, author: str, speaker: str) -> Item:
    """Copy a fact's text, and nothing of its receipt. The copy goes when the original does."""
    citations.record(catalog, channel, [fact.space])
    now = get_current_second()
    copy = Item(make_id(), ItemKind.FACT, channel, fact.text, author, now, speaker=speaker)
    return add(catalog, replace(copy, sources=(fact.citation,)), "shared")


def add(catalog: Catalog, fact: Item, category: str) -> Item:
    """Add the fact, or return the current one that the speaker has in the same words."""
    fact = merge_details(fact, **make_checksum_detail(fact.text))
    stored = retry_on_conflict(lambda: _append(catalog, fact, category))
    if stored.id == fact.id:
        fact_log.record(
            catalog, fact, ChangeKind.SUPERSEDED if fact.get_list("replaces") else ChangeKind.ADDED
        )
    return stored


def find_with_terms(catalog: Catalog, space: Space, terms: Iterable[bytes]) -> list[Item]:
    """Return the space's facts that have every one of the terms, without reading the others."""
    with catalog.open_index(space) as index:
        index.reread_changed(space / layout.FACTS)
        table = index.table
        rows = table.rows.find("kind", contents.KINDS.index(ItemKind.FACT))
        for holding in sorted((table.postings.find(term)[0] for term in terms), key=len):
            rows = rows[np.isin(rows, holding, kind="table")]
        found = index.read_items(rows)
    return [fact for fact in found if fact.space == space and not fact.drew_on]


def retire(catalog: Catalog, old: Item, at: datetime) -> bool:
    """Make a fact history, unless it has been changed since it was read."""
    return amend(catalog, old, until=write_time(at)).until is not None


def select_current(known: Sequence[Item], messages: Iterable[Item]) -> list[Item]:
    """Return those of a space's facts that learning from the messages may bear on.

    A run that was cut short may have retired one for these messages, and not stored its successor.
    """
    times = {message.at for message in messages}
    interrupted = {fact.id for fact in _find_orphans(known) if fact.until in times}
    return [fact for fact in known if not fact.until or fact.id in interrupted]


def revive(catalog: Catalog, space: Space) -> None:
    """Make current again each fact whose replacements have all gone, and end empty disputes."""
    known = listings.list_by_kind(catalog, space, ItemKind.FACT)
    orphans = [fact.citation for fact in _find_orphans(known)]
    revisions.revise(catalog, orphans, lambda fact: merge_details(fact, until=None))
    gone = {id for fact in known for id in fact.get_list("disputed_by")} - {f.id for f in known}

    def drop_gone(fact: Item) -> Item:
        left = [id for id in fact.get_list("disputed_by") if id not in gone]
        return merge_details(fact, disputed_by=left or None)

    disputed = [f.citation for f in known if not gone.isdisjoint(f.get_list("disputed_by"))]
    revisions.revise(catalog, disputed, drop_gone)


def amend(catalog: Catalog, fact: Item, **details: Any) -> Item:
    """Change details only, and only if the text is still what was read."""

    def apply(old: Item) -> Item:
        return merge_details(old, **details) if old.text == fact.text else old

    revisions.revise(catalog, [fact.citation], apply)
    return next(iter(lookup.read_stored(catalog, [fact.citation])), fact)


def merge_details(item: Item, **changes: Any) -> Item:
    """Return the item with these details changed. None removes one."""
    merged: Mapping[str, Any] = {**item.details, **changes}
    return replace(item, details={key: value for key, value in merged.items() if value is not None})


def get_categories(catalog: Catalog, items: Iterable[Item]) -> dict[Citation, str]:
    """Return the name of each one's file, so that moving a line by hand changes it."""
    found = lookup.locate_files(catalog, [item.citation for item in items])
    return {citation: layout.parse_category(key) for citation, key in found}


def get_version(fact: Item) -> str:
    """Return what an editor sends back, to show which wording it saw."""
    return _compute_checksum(fact.text)


def is_edited_by_hand(fact: Item) -> bool:
    return fact.details.get("check") != _compute_checksum(fact.text)


def make_checksum_detail(text: str) -> dict[str, str]:
    """Return the detail by which a later hand edit is noticed."""
    return {"check": _compute_checksum(text)}


def _find_orphans(known: Sequence[Item]) -> list[Item]:
    """Return the retired facts that nothing replaces."""
    replaced = {id for fact in known for id in fact.get_list("replaces")}
    retired = (f for f in known if f.until and "check" in f.details and "settled" not in f.details)
    return [fact for fact in retired if fact.id not in replaced]


def _append(catalog: Catalog, fact: Item, category: str) -> Item:
    """Write the fact to the category's last file, unless it is stored. Return the stored one.

    That file is indexed as read, so that a conditional write rules out repeats.
    """
    with catalog.open_index(fact.space) as index:
        index.reread_changed(fact.space / layout.FACTS)
        key, file = _open_last_file(catalog, index, fact.space, category)
        if stored := _find_repeat(index, fact, category):
            return stored
    catalog.files.write(
        key, listings.extend(layout.require_location(key), file.text, fact), file.version
    )
    return fact


def _open_last_file(
    catalog: Catalog, index: Index, space: Space, category: str
) -> tuple[str, File]:
    number = 1
    while layout.get_fact_key(space, category, number + 1) in index.table.seen:
        number += 1
    while True:
        key = layout.get_fact_key(space, category, number)
        file = catalog.files.read(key)
        index.absorb(key, file)
        if len(file.text) < SEGMENT_CHARS:
            return key, file
        number += 1


def _find_repeat(index: Index, fact: Item, category: str) -> Item | None:
    table = index.table
    rows = np.union1d(
        table.rows.find("key", hash_text(fact.id)), table.rows.find("digest", hash_text(fact.text))
    )
    for row in rows[table.rows["kind"][rows] == contents.KINDS.index(ItemKind.FACT)]:
        key = table.files[table.rows["file"][row]]
        if not key.startswith(fact.space / "") or layout.parse_category(key) != category:
            continue
        for old in index.read_items([row]):
            same_words = (old.text, old.speaker) == (fact.text, fact.speaker)
            # "That's wrong" and "Kim does" say something else of each entry that they reply to.
            same_origin = "entry" not in fact.details or old.sources[:1] == fact.sources[:1]
            if old.id == fact.id or (same_words and same_origin and not old.until):
                return old
    return None


def _compute_checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
