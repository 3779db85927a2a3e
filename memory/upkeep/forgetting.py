"""Removing or correcting items, together with what was made from them.

The ids are noted first and the originals go last, so `finish` can complete what a crash cut short.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any
from urllib.parse import quote, unquote

from memory.errors import Conflict
from memory.formats import bullets, layout
from memory.formats.items import FROM_THE_TEXT, Citation, Item, make_id, make_stub
from memory.formats.layout import Space, pick_one_per_tenant
from memory.index import sharing
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.search.everyday import find_uncommon_terms
from memory.search.query import extract_keywords
from memory.spaces import entries, facts, lookup, replies, revisions, sessions, transcripts
from memory.spaces.bookkeeping import citations, progress, tombstones
from memory.spaces.bookkeeping.progress import ProgressLog, Stage
from memory.upkeep import derivation, echoes, rewording


def forget(catalog: Catalog, items: Sequence[Item], *, origins: bool = True) -> list[Item]:
    """Remove the items and all that was made from them. Return all that went.

    With `origins`, a learned fact takes along the messages that state it, or they would be recalled
    in its place.
    """
    items = derivation.add_origins(catalog, items) if origins else items
    roots = [item.citation for item in items]
    with track_removal(catalog, {item.space for item in items}, roots):
        return _erase(catalog, roots)


def preview(catalog: Catalog, items: Sequence[Item]) -> list[Item]:
    """Return all that `forget` would remove, the items included."""
    items = derivation.add_origins(catalog, items)
    dependents = chain.from_iterable(derivation.find_dependents(catalog, items))
    return [item for item in dict.fromkeys([*items, *dependents]) if not replies.is_marker(item)]


def correct(
    catalog: Catalog, item: Item, text: str, details: Mapping[str, Any] | None = None
) -> None:
    """Change an item's text. What was made from the old text goes, unless the meaning is kept.

    Raise `Conflict` for a fact that has been reworded since it was read.
    """

    def is_overtaken(stored: Item) -> bool:
        return item.kind == ItemKind.FACT and stored.text not in {item.text, text}

    def apply(stored: Item) -> Item:
        return stored if is_overtaken(stored) else _reword(stored, text, details)

    text = facts.clean_text(text) if item.kind == ItemKind.FACT else transcripts.clean_text(text)
    # Platforms report a link's preview as an edit.
    stale = [old for old in lookup.read_stored(catalog, [item.citation]) if old.text != text]
    if not stale:
        return
    if is_overtaken(stale[0]):
        raise Conflict(facts.CHANGED)
    edited = _reword(stale[0], text, details)
    with track_removal(catalog, [item.space], []):
        outdated = _find_outdated(catalog, stale[0], edited)
        _remove_generations(catalog, outdated)
        _clear_titles(catalog, stale, [item.citation], text)
        tombstones.add(catalog, stale, wording_only=True)
        if any(map(is_overtaken, revisions.revise(catalog, [item.citation], apply))):
            raise Conflict(facts.CHANGED)
        # Whoever writes a reply looks at its sources afterwards, as we look for it here.
        _remove_generations(catalog, _find_outdated(catalog, stale[0], edited))
        facts.revive(catalog, item.space)
    if outdated or set(extract_keywords(text)) != set(extract_keywords(stale[0].text)):
        for log in progress.list_logs(catalog, item.space):
            log.reopen(stale)


def _find_outdated(catalog: Catalog, old: Item, new: Item) -> list[list[Item]]:
    """Return what an edit takes with it. If it keeps the meaning, that is only the old wording."""
    text = new.text
    if text.startswith(old.text) and new.own_text == old.own_text:
        return []  # It only gained a link's preview.
    if not rewording.keeps_meaning(old.text, text):
        return derivation.find_dependents(catalog, [old], kept=text)
    dropped = find_uncommon_terms(old.text) - set(extract_keywords(text))
    if not dropped:
        return []

    def has_old_wording(item: Item) -> bool:
        quoted = (quote.text for quote in entries.read_quotes(item))
        return not dropped.isdisjoint(extract_keywords(" ".join([item.text, *quoted])))

    dependents = chain.from_iterable(derivation.find_dependents(catalog, [old], kept=text))
    worded = [item for item in dependents if has_old_wording(item)]
    return [worded, *derivation.find_descendants(catalog, worded)] if worded else []


@contextmanager
def withdraw_derived(catalog: Catalog, space: Space, items: Sequence[Item]) -> Iterator[None]:
    """Remove what was made from items that may come again, and leave no tombstone.

    The caller removes the items themselves, inside the block.
    """
    with track_removal(catalog, [space], []):
        _remove_generations(catalog, derivation.find_descendants(catalog, items), items, False)
        yield
        facts.revive(catalog, space)
    for log in progress.list_logs(catalog, space):
        log.reopen(items)


def _reword(item: Item, text: str, details: Mapping[str, Any] | None) -> Item:
    kept = {key: value for key, value in item.details.items() if key not in FROM_THE_TEXT}
    return replace(item, text=text, details=kept | dict(details or {}))


def list_session_items(catalog: Catalog, space: Space, session: str) -> list[Item]:
    messages = lookup.read_selected(catalog, space, lambda t: t.find_transcript(space, session))
    return [*messages, *sessions.list_summaries(catalog, space, session)]


def forget_session(catalog: Catalog, space: Space, session: str) -> list[Item]:
    catalog.files.delete(layout.get_card_key(space, session))  # First: `finish` knows only items.
    gone = forget(catalog, list_session_items(catalog, space, session))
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
    for other in pick_one_per_tenant(reached):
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
    derived = _remove_generations(catalog, derivation.find_dependents(catalog, items, roots), items)
    _clear_titles(catalog, items, roots)
    going = {item.citation for item in items}
    gone = [*_remove(catalog, items, going, asked_for=True), *derived]
    # Whoever writes a reply or summary looks at its sources afterwards, as we look for it here.
    gone += _remove_generations(catalog, derivation.find_descendants(catalog, gone, roots), gone)
    for space in {item.space for item in gone if item.kind == ItemKind.FACT}:
        facts.revive(catalog, space)
    return gone


def _remove_generations(
    catalog: Catalog,
    generations: Sequence[Sequence[Item]],
    roots: Sequence[Item] = (),
    for_good: bool = True,
) -> list[Item]:
    """Remove the furthest first, so that whatever remains can still be reached from the roots."""
    items = list(chain.from_iterable(generations))
    going = {item.citation for item in [*roots, *items]}
    _learn_again(catalog, items)
    if scheduled := [item for item in items if item.kind == ItemKind.SCHEDULED]:
        catalog.on_scheduled_lost(scheduled)
    gone: list[Item] = []
    for generation in reversed(generations):
        gone += _remove(catalog, generation, going, for_good=for_good)
    return gone


def _learn_again(catalog: Catalog, going: Sequence[Item]) -> None:
    """Reopen the items that confirmed these, to be learned from again.

    A fact or a lesson goes with its first source, though a later one may still bear it out.
    """
    confirming: dict[Space, list[Citation]] = defaultdict(list)
    for item in going:
        if item.confirmed_by and not item.until:
            confirming[item.space] += [Citation(item.space, id) for id in item.confirmed_by]
    for space, cited in confirming.items():
        later = lookup.read_stored(catalog, cited)
        for log in progress.list_logs(catalog, space):
            log.reopen(later)
    # An entry goes with any one of its messages, though the others may still bear it out.
    shared = [item for item in going if "quotes" in item.details and len(item.sources) > 1]
    for space in {item.space for item in shared}:
        rest = [make_stub(each) for item in shared if item.space == space for each in item.sources]
        for stage in (Stage.MARKED, Stage.RECORDED):
            ProgressLog(catalog, space, stage).reopen(rest)


def _remove(
    catalog: Catalog,
    items: Sequence[Item],
    going: Collection[Citation],
    *,
    asked_for: bool = False,
    for_good: bool = True,
) -> list[Item]:
    """Remove the items. A reply leaves a marker, unless its question goes too."""

    def leave(item: Item) -> Item | None:
        is_answer = item.kind == ItemKind.MESSAGE and item.role == Role.ASSISTANT
        if not is_answer or item.question in going:
            return None
        if replies.is_marker(item):
            return None if asked_for else item
        return None if asked_for and not item.question else replies.make_marker(item)

    if for_good:
        tombstones.add(catalog, (item for item in items if not replies.is_marker(item)))
    found = revisions.revise(catalog, (item.citation for item in items), leave)
    return [item for item in found if not replies.is_marker(item)]


def _clear_titles(
    catalog: Catalog, items: Sequence[Item], going: Collection[Citation], kept: str = ""
) -> None:
    """Clear the titles that repeat the items, as imports name a session after what was said."""
    by_session = defaultdict(list)
    for item in items:
        if item.session:
            by_session[item.space, item.session].append(item)
    repeated: dict[Space, dict[str, set[bytes]]] = defaultdict(dict)
    for (space, session), said in by_session.items():
        title = find_uncommon_terms(sessions.read_title(catalog, space, session))
        if title := title - find_uncommon_terms(kept):
            words = {term for item in said for term in find_uncommon_terms(item.text)}
            repeated[space][session] = title & words
    for space, titles in repeated.items():  # At once, as each call goes over the whole index.
        said = [item for session in titles for item in by_session[space, session]]
        words = set[bytes]().union(*titles.values())
        distinctive = echoes.find_distinctive_terms(catalog, said, going, words)
        for session, title in titles.items():
            if title & distinctive:
                sessions.rename(catalog, space, session, "")
