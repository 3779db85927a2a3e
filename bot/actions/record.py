"""The team's record: reading it, disputing an entry, and settling that."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from bot.access import people, rights
from bot.access.audience import Reach
from bot.actions import recall
from bot.core import options, queue, services
from bot.errors import ErrorCode, Refused
from bot.models import Backfill, BackfillState, Identity, JobKind
from memory import Item, Space
from memory.errors import NotFound
from memory.index.terms import extract_terms
from memory.kinds import ItemKind
from memory.learning.claims import MAX_CHARS
from memory.search.query import MAX_QUERY_CHARS, extract_keywords
from memory.spaces import entries, facts
from memory.spaces.entries import Entry
from memory.upkeep import corrections, disputes

SEARCHED = 20
MAX_OBJECTIONS = 3  # That one person may have open against one entry.
ONLY_MARKED = "only plainly marked statements are in the record, and a later change may be missing."


class Verdict(StrEnum):
    KEEP = "keep"  # The entry stands.
    ACCEPT = "accept"  # The objection takes its place.
    CLOSE = "close"  # A question or an action needs nothing more.


@dataclass(frozen=True)
class Filter:
    words: str = ""
    spaces: Collection[Space] | None = None
    kind: str = ""
    state: str = ""
    history: bool = False  # Include what was replaced or closed.


def list_entries(identity: Identity, reach: Reach, wanted: Filter) -> list[Entry]:
    """Return the entries in reach that match, the latest first."""
    spaces = reach.spaces if wanted.spaces is None else reach.spaces & set(wanted.spaces)
    found = read(spaces)
    if wanted.words.strip() and found:
        found = _select_matching(identity, reach, found, wanted.words[:MAX_QUERY_CHARS])
    return [
        entry
        for entry in found
        if wanted.kind in {"", entry.kind} and wanted.state in {"", entry.state}
        if wanted.history or wanted.state or not entry.item.until
    ]


def list_notes(reach: Reach) -> list[str]:
    """Return why the record in reach may be incomplete."""
    if not options.get().model:
        return [*reach.notes, f"No model is set, so {ONLY_MARKED}"]
    unlearned = Backfill.objects.filter(gap=False, learning=False, added__gt=0)
    paths = set(unlearned.exclude(state=BackfillState.UNDONE).values_list("channel", flat=True))
    names = sorted(name for space, name in reach.names.items() if space.path in paths)
    if not names:
        return reach.notes
    where = names[0] if len(names) == 1 else f"{len(names)} channels"
    return [
        *reach.notes,
        f"No moderator has used backfill learn in {where}, so of that past, {ONLY_MARKED}",
    ]


def read(spaces: Collection[Space]) -> list[Entry]:
    """Return all of the spaces' entries, the latest first. The caller has checked its reach."""
    catalog = services.get_catalog()
    found = [entry for space in sorted(spaces) for entry in entries.list_entries(catalog, space)]
    found.sort(key=lambda entry: entry.item.timestamp)
    return found[::-1]


def get(reach: Reach, id: str) -> Entry:
    """Return the entry with this id, or the one that an objection with this id is against."""
    for entry in read([recall.get_item(reach, id).space]):
        if id in {entry.item.id, *(each.id for each in entry.objections)}:
            return entry
    raise NotFound("That memory is not an entry of the team's record.")


def dispute(
    identity: Identity, reach: Reach, id: str, words: str, source_id: str = "", link: str = ""
) -> Item:
    """Object to an entry. All who can read its channel will see the objection."""
    entry, catalog = get(reach, id), services.get_catalog()
    rights.require_unpaused(identity)
    if entry.item.until:
        raise Refused(ErrorCode.CONFLICT, f"That entry is already {entry.state}.")
    if not 0 < len(words.strip()) <= MAX_CHARS:
        raise Refused(ErrorCode.INVALID, f"Say what is right, in up to {MAX_CHARS} characters.")
    if sum(rights.is_author(identity, each) for each in entry.open_objections) >= MAX_OBJECTIONS:
        raise Refused(ErrorCode.CONFLICT, "You have objected to that entry enough times already.")
    objection = facts.make_stated(
        catalog,
        entry.item.space,
        words,
        author=people.get_preferences(identity).name,
        speaker=identity.id,
        source_id=source_id,
        link=link,
    )
    stored = disputes.dispute(catalog, entry.item, objection)
    queue.request([stored.space], [JobKind.EMBED])
    return stored


def settle(identity: Identity, reach: Reach, id: str, verdict: Verdict) -> Entry:
    """Settle a dispute, or close a question or an action. Return the entry that then stands.

    To accept one of several objections, `id` is that objection's.
    """
    entry, catalog = get(reach, id), services.get_catalog()
    if not rights.may_change(identity, entry.item):
        raise Refused(ErrorCode.FORBIDDEN, "Only the entry's author or a moderator can settle it.")
    if verdict == Verdict.CLOSE:
        if entry.kind not in entries.CLOSABLE or entry.item.until:
            raise Refused(ErrorCode.CONFLICT, "Only an open question or action can be closed.")
        disputes.keep(catalog, entry)
        disputes.close(catalog, entry.item)
    elif not entry.open_objections:
        raise Refused(ErrorCode.CONFLICT, "That entry is not disputed.")
    elif verdict == Verdict.KEEP:
        disputes.keep(catalog, entry)
    else:
        chosen = [each for each in entry.open_objections if id in {entry.item.id, each.id}]
        if len(chosen) != 1:
            raise Refused(ErrorCode.INVALID, "Give the id of the open objection that you accept.")
        disputes.accept(catalog, entry, chosen[0])
        corrections.withdraw_insights(catalog, entry.item)
        return get(reach, chosen[0].id)
    return get(reach, entry.item.id)


def _select_matching(
    identity: Identity, reach: Reach, found: list[Entry], words: str
) -> list[Entry]:
    """Return those with all of the words, or else those close to them, with what came after."""
    terms = set(extract_keywords(words))

    def has_words(entry: Entry) -> bool:
        quoted = (f"{quote.author} {quote.text}" for quote in entry.quotes)
        sides = (each.text for each in entry.objections)
        where = reach.names[entry.item.space]
        text = " ".join([entry.item.text, entry.item.author, entry.kind, where, *quoted, *sides])
        return bool(terms) and terms <= set(extract_terms(text))

    ids = {entry.item.id for entry in found if has_words(entry)}
    if not ids:
        spaces = {entry.item.space for entry in found}
        hits = recall.search(
            identity, words, limit=SEARCHED, kinds=[ItemKind.FACT], reach=reach, spaces=spaces
        )
        ids = {hit.item.id for hit in hits if hit.relevant}
    return [e for e in found if not ids.isdisjoint([e.item.id, *e.item.get_list("replaces")])]
