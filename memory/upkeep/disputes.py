"""Disputing an entry of the team's record, settling that, and closing a question or an action."""

from collections.abc import Callable
from dataclasses import replace

from memory.formats.items import Item, get_current_second, write_time
from memory.index.catalog import Catalog
from memory.spaces import entries, facts, lookup, revisions
from memory.spaces.entries import Entry, EntryKind
from memory.upkeep import corrections


def dispute(catalog: Catalog, entry: Item, objection: Item) -> Item:
    """Store a fact as an objection to the entry. It goes when the entry does."""
    objection = replace(objection, sources=(*objection.sources, entry.citation))
    objection = facts.merge_details(objection, entry=EntryKind.OBJECTION.value, disputes=entry.id)
    stored = facts.add(catalog, objection, entries.CATEGORIES[EntryKind.OBJECTION])
    _change_list(catalog, entry, "disputed_by", lambda ids: [*ids, stored.id])
    if not lookup.read_stored(catalog, [entry.citation]):  # Forgotten in this very moment.
        corrections.withdraw(catalog, [stored])
    return stored


def keep(catalog: Catalog, entry: Entry) -> None:
    """Let the entry stand. The objections become history."""
    settled = [each.id for each in entry.open_objections]
    for objection in entry.open_objections:
        close(catalog, objection)
    _change_list(catalog, entry.item, "disputed_by", lambda ids: [*set(ids) - set(settled)])


def accept(catalog: Catalog, entry: Entry, objection: Item) -> None:
    """Put the objection in the entry's place, as its speaker's entry."""
    old = entry.item
    others = [each.id for each in entry.open_objections if each.id != objection.id]
    replaced = [*old.get_list("replaces"), old.id, *others]
    kind = EntryKind.ANSWER if entry.kind == EntryKind.QUESTION else entry.kind

    def promote(item: Item) -> Item:
        item = replace(item, sources=tuple(each for each in item.sources if each != old.citation))
        return facts.merge_details(item, entry=kind.value, disputes=None, replaces=replaced)

    # Retired first: if this is cut short, `facts.revive` puts things back.
    now = get_current_second()
    for item in [old, *entry.open_objections]:
        if item.id != objection.id:
            facts.retire(catalog, item, now)
    revisions.revise(catalog, [objection.citation], promote)
    _change_list(catalog, old, "disputed_by", lambda ids: [*set(ids) - {objection.id}])


def close(catalog: Catalog, item: Item) -> None:
    """Make a fact history with nothing in its place."""
    facts.amend(catalog, item, until=write_time(get_current_second()), settled=True)


def retire_objections(catalog: Catalog, entry: Entry, successor: Item) -> None:
    """Make the objections to a replaced entry history, for as long as its successor stays."""
    if successor.at and entry.open_objections:
        ids = [each.id for each in entry.open_objections]
        _change_list(catalog, successor, "replaces", lambda old: [*old, *ids])
        for objection in entry.open_objections:
            facts.retire(catalog, objection, successor.at)


def _change_list(
    catalog: Catalog, fact: Item, detail: str, change: Callable[[list[str]], list[str]]
) -> None:
    """Change a list as it stands in the file, as two people may object at once."""

    def apply(old: Item) -> Item:
        changed = list(dict.fromkeys(change(old.get_list(detail))))
        return facts.merge_details(old, **{detail: changed or None})

    revisions.revise(catalog, [fact.citation], apply)
