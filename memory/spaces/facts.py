"""Facts: stating them, listing them, and keeping old ones as history."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from memory.errors import InvalidInput
from memory.formats.items import Citation, Item, get_current_second, make_id, write_time
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.spaces import listings, lookup, revisions
from memory.spaces.bookkeeping import citations, fact_log
from memory.spaces.bookkeeping.fact_log import ChangeKind

MAX_FACT_CHARS = 4000
STATED = "remembered"  # The category of what someone asked to have kept.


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

    def is_same(old: Item) -> bool:
        return (old.text, old.speaker) == (fact.text, fact.speaker) and not old.until

    stored = listings.append(catalog, fact.space / f"semantic/{category}.md", fact, is_same)
    if stored.id == fact.id:
        fact_log.record(
            catalog, fact, ChangeKind.SUPERSEDED if fact.get_list("replaces") else ChangeKind.ADDED
        )
    return stored


def retire(catalog: Catalog, old: Item, at: datetime) -> bool:
    """Make a fact history, unless it has been changed since it was read."""
    return amend(catalog, old, until=write_time(at)).until is not None


def revive(catalog: Catalog, space: Space) -> None:
    """Make current again each fact whose replacements have all gone."""
    known = listings.list_by_kind(catalog, space, ItemKind.FACT)
    replaced = {id for fact in known for id in fact.get_list("replaces")}
    orphans = [
        f.citation for f in known if f.until and "check" in f.details and f.id not in replaced
    ]
    revisions.revise(catalog, orphans, lambda fact: merge_details(fact, until=None))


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
    return {citation: key.rpartition("/")[2].removesuffix(".md") for citation, key in found}


def is_edited_by_hand(fact: Item) -> bool:
    return fact.details.get("check") != _compute_checksum(fact.text)


def make_checksum_detail(text: str) -> dict[str, str]:
    """Return the detail by which a later hand edit is noticed."""
    return {"check": _compute_checksum(text)}


def _compute_checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
