"""Removing or correcting items, together with what was made from them.

The ids are noted first and the originals go last, so `finish` can complete what a crash cut short.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from memory.formats import bullets, layout
from memory.formats.items import FROM_THE_TEXT, Citation, Item, make_id
from memory.formats.layout import Space
from memory.index import sharing
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.search.everyday import find_uncommon_terms
from memory.spaces import facts, lookup, revisions, sessions, transcripts
from memory.spaces.bookkeeping import citations, progress, tombstones
from memory.upkeep import derivation


def forget(catalog: Catalog, items: Sequence[Item], *, origins: bool = True) -> list[Item]:
    """Remove the items and all that was made from them. Return all that went.

    With `origins`, a learned fact takes along the messages that state it, or they would be recalled
    in its place.
    """
    items = derivation.add_origins(catalog, items) if origins else items
    roots = [item.citation for item in items]
    with track_removal(catalog, {item.space for item in items}, roots):
        return _erase(catalog, roots)


def correct(
    catalog: Catalog, item: Item, text: str, details: Mapping[str, Any] | None = None
) -> None:
    """Change an item's text. What was made from the old text goes."""
    text = facts.clean_text(text) if item.kind == ItemKind.FACT else transcripts.clean_text(text)
    # Platforms report a link's preview as an edit.
    stale = [old for old in lookup.read_stored(catalog, [item.citation]) if old.text != text]
    if not stale:
        return
    with track_removal(catalog, [item.space], []):
        _remove_derived(catalog, stale, kept_text=text)
        _clear_titles(catalog, stale, [item.citation], text)
        tombstones.add(catalog, stale, wording_only=True)
        revisions.revise(catalog, [item.citation], lambda old: _reword(old, text, details))
        _remove_citing(catalog, stale)
        facts.revive(catalog, item.space)
    for log in progress.list_logs(catalog, item.space):
        log.reopen(stale)


@contextmanager
def withdraw_derived(catalog: Catalog, space: Space, items: Sequence[Item]) -> Iterator[None]:
    """Remove what was made from items that may come again, and leave no tombstone.

    The caller removes the items themselves, inside the block.
    """
    with track_removal(catalog, [space], []):
        seen = {item.citation for item in items}
        for generation in reversed(_find_descendants(catalog, items, (), seen) if items else []):
            revisions.remove(catalog, (item.citation for item in generation))
        yield
        facts.revive(catalog, space)
    for log in progress.list_logs(catalog, space):
        log.reopen(items)


def _reword(item: Item, text: str, details: Mapping[str, Any] | None) -> Item:
    kept = {key: value for key, value in item.details.items() if key not in FROM_THE_TEXT}
    return replace(item, text=text, details=kept | dict(details or {}))


def forget_session(catalog: Catalog, space: Space, session: str) -> list[Item]:
    with catalog.open_index(space) as index:
        messages = index.read_items(index.table.find_transcript(space, session))
    catalog.files.delete(
        layout.get_card_key(space, session)
    )  # First, since `finish` knows only items.
    gone = forget(catalog, [*messages, *sessions.list_summaries(catalog, space, session)])
    sessions.delete(catalog, space, session)
    return gone


def finish(catalog: Catalog, space: Space) -> None:
    """Complete the space's interrupted forgetting, and rid the caches of what has gone."""
    key = space / layout.FORGETTING
    lines = set(catalog.files.read(key).text.splitlines())
    if not lines:
        return
    _erase(catalog, [Citation(space, unquote(id)) for line in lines for id in line.split()[1:]])
    # Replies in any space may have drawn on replies in the one before.
    reached, latest = {space}, {space}
    while latest:
        latest = {far for near in latest for far in citations.list_citing(catalog, near)} - reached
        reached |= latest
    for other in {other.tenant: other for other in reached}.values():
        purge(catalog, other)
    catalog.files.update(
        key, lambda text: "".join(f"{line}\n" for line in text.splitlines() if line not in lines)
    )


def purge_if_needed(catalog: Catalog, space: Space) -> None:
    """Purge if anything was deleted by hand, or by an edit of a whole file."""
    with catalog.open_index(space) as index:
        index.sweep()
        stale = not index.table.rows["audience"].all() or index.table.titles.has_gone()
    if stale:
        purge(catalog, space)


def purge(catalog: Catalog, space: Space) -> None:
    """Leave no word or vector of what the files no longer hold."""
    catalog.files.backend.discard_unfinished()
    shared = catalog.shared.list_digests(space.tenant) if catalog.shared else ()
    with catalog.open_index_copy(space) as index:
        index.save()
        if catalog.shared:
            sharing.prune(catalog.shared, index, shared)
            catalog.shared.announce_purge(space.tenant)


@contextmanager
def track_removal(
    catalog: Catalog, spaces: Collection[Space], roots: list[Citation]
) -> Iterator[None]:
    """Have `finish` follow up what is removed inside.

    A line is a random mark, then the ids that are to go. A bare mark asks only for a purge.
    """
    mark = make_id()

    def begin(space: Space) -> None:
        line = " ".join([mark, *(quote(root.id) for root in roots if root.space == space)])
        catalog.files.update(
            space / layout.FORGETTING, lambda old: f"{bullets.terminate(old)}{line}\n"
        )

    def mark_done(text: str) -> str:
        # The ids can't stay: a workflow or a fact that is typed again has the same one.
        running = [line for line in text.splitlines() if " " in line and mark not in line]
        return "\n".join([*running, make_id(), ""])

    for space in spaces:
        begin(space)
    yield
    for space in spaces:
        catalog.files.update(space / layout.FORGETTING, mark_done)


def _erase(catalog: Catalog, roots: list[Citation]) -> list[Item]:
    if not roots:
        return []
    items = lookup.read_stored(catalog, roots)
    derived = _remove_derived(catalog, items, roots)
    _clear_titles(catalog, items, roots)
    gone = [*_remove_with_tombstones(catalog, items), *derived]
    # Whoever writes a reply or summary looks at its sources afterwards, as we now look for it.
    gone += _remove_citing(catalog, gone, roots)
    for space in {item.space for item in gone if item.kind == ItemKind.FACT}:
        facts.revive(catalog, space)
    return gone


def _remove_derived(
    catalog: Catalog, items: Sequence[Item], gone: Collection[Citation] = (), kept_text: str = ""
) -> list[Item]:
    """Remove what was made from the items.

    The furthest go first, so that whatever remains can still be reached.
    """
    seen = {*gone, *(item.citation for item in items)}
    generations = _find_descendants(catalog, items, gone, seen)
    # A fact has words of its own, which a reply may repeat.
    worded = [
        *items,
        *(item for each in generations for item in each if item.kind == ItemKind.FACT),
    ]
    if echoes := derivation.find_echoes(catalog, worded, seen, kept_text):
        seen.update(item.citation for item in echoes)
        generations += [echoes, *_find_descendants(catalog, echoes, (), seen)]
    _learn_again(catalog, [item for each in generations for item in each])
    return [
        item
        for generation in reversed(generations)
        for item in _remove_with_tombstones(catalog, generation)
    ]


def _learn_again(catalog: Catalog, going: Sequence[Item]) -> None:
    """Reopen the items that confirmed these, to be learned from again.

    A fact or a lesson goes with its first source, though a later one may still bear it out.
    """
    for item in going:
        if item.confirmed_by and not item.until:
            later = lookup.read_stored(
                catalog, (Citation(item.space, id) for id in item.confirmed_by)
            )
            for log in progress.list_logs(catalog, item.space):
                log.reopen(later)


def _remove_citing(
    catalog: Catalog, items: Sequence[Item], gone: Collection[Citation] = ()
) -> list[Item]:
    generations = _find_descendants(catalog, items, gone, {item.citation for item in items})
    return [
        item
        for generation in reversed(generations)
        for item in _remove_with_tombstones(catalog, generation)
    ]


def _find_descendants(
    catalog: Catalog, items: Sequence[Item], gone: Collection[Citation], seen: set[Citation]
) -> list[list[Item]]:
    generations: list[list[Item]] = []
    found = derivation.find_derived(catalog, items, gone)
    while new := {item.citation: item for item in found if item.citation not in seen}:
        seen.update(new)
        generations.append(list(new.values()))
        found = derivation.find_derived(catalog, generations[-1], ())
    return generations


def _remove_with_tombstones(catalog: Catalog, items: Sequence[Item]) -> list[Item]:
    tombstones.add(catalog, items)
    return revisions.remove(catalog, (item.citation for item in items))


def _clear_titles(
    catalog: Catalog, items: Sequence[Item], going: Collection[Citation], kept_text: str = ""
) -> None:
    """Clear the titles that repeat the items.

    Imports and API clients name a session after what was said in it.
    """
    for space, session in {(item.space, item.session) for item in items if item.session}:
        in_session = [item for item in items if (item.space, item.session) == (space, session)]
        title = find_uncommon_terms(
            sessions.read_title(catalog, space, session)
        ) - find_uncommon_terms(kept_text)
        if title and title & derivation.find_distinctive_terms(catalog, in_session, going):
            sessions.rename(catalog, space, session, "")
