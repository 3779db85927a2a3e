"""Adding a checked entry to the record, where it may repeat, replace, answer or dispute another."""

from collections.abc import Sequence
from dataclasses import replace

from memory.formats.items import Item, make_id
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.learning import dating
from memory.learning.record import cues, rivals
from memory.learning.record.checks import Finding
from memory.learning.record.rivals import extract_subject
from memory.learning.speakers import SpeakerInfo
from memory.search.query import extract_keywords
from memory.spaces import entries, facts, revisions
from memory.spaces.entries import Entry, EntryKind
from memory.upkeep import corrections, derivation, disputes

ADDED, REPLACED, DISPUTED = "Entries recorded", "Entries replaced", "Entries disputed"
CONFIRMED, CLOSED = "Entries confirmed", "Questions closed"
REPLIES = {EntryKind.ANSWER, EntryKind.OBJECTION}


def store(
    catalog: Catalog,
    finding: Finding,
    speakers: SpeakerInfo,
    named: Item | None = None,
    conversation: Sequence[Item] = (),
) -> str:
    """Store the entry, and return what to count it as, or "" if nothing has changed.

    `named` is the entry that the model says it replaces, answers or objects to.
    """
    messages = [each.message for each in finding.evidence]
    if not derivation.are_unchanged(catalog, messages):
        return ""
    fact = _make_fact(finding, speakers)
    known = entries.list_entries(catalog, fact.space)
    duplicate = _find_duplicate(fact, known)
    if duplicate and (
        duplicate.until or "disputes" in duplicate.details or facts.is_edited_by_hand(duplicate)
    ):
        return ""
    current = [each for each in entries.select_current(known, [fact]) if each.item != duplicate]
    if not duplicate and (repeated := _find_repeat(fact, current, named)):
        return CONFIRMED if corrections.confirm(catalog, repeated, finding.anchor.message) else ""
    is_placed = duplicate and {"replaces", "disputed_by"} & duplicate.details.keys()
    rival = None if is_placed else rivals.find(finding, named, current, conversation)
    if duplicate and not rival:
        revisions.revise(catalog, [duplicate.citation], lambda old: _merge(old, fact))
        stored, outcome = duplicate, ""
    elif rival or finding.kind not in REPLIES:
        if duplicate:  # It is written again below, with the entry that it bears on.
            revisions.remove(catalog, [duplicate.citation])
            fact = _merge(duplicate, fact)
        if rival and rivals.is_objection(finding, rival, speakers):
            stored, outcome = disputes.dispute(catalog, rival.item, fact), DISPUTED
        else:
            stored, outcome = _add(catalog, fact, finding.kind, rival)
    else:
        return ""
    if not derivation.are_unchanged(catalog, messages):
        corrections.withdraw(catalog, [stored])
        return ""
    return outcome


def _make_fact(finding: Finding, speakers: SpeakerInfo) -> Item:
    message = finding.anchor.message
    assert message.at is not None
    said_at = message.at.astimezone(speakers.timezone(message.speaker))
    quotes = (entries.make_quote(each.message, each.quote) for each in finding.evidence)
    cited = [message.citation, *(each.message.citation for each in finding.evidence)]
    details = {
        "entry": finding.kind.value,
        "quote": finding.anchor.quote,
        "quotes": entries.write_quotes(quotes),
        "why": finding.why,
        "importance": finding.importance,
    }
    return replace(
        message,
        id=make_id(),
        kind=ItemKind.FACT,
        text=dating.anchor_dates(finding.text, said_at),
        session="",
        source_id="",
        sources=tuple(dict.fromkeys(cited)),
        details={name: value for name, value in details.items() if value},
    )


def _find_duplicate(fact: Item, known: Sequence[Entry]) -> Item | None:
    """Return what the same words have already given, by a mark, another prompt or another run."""
    kind, subject = entries.get_kind(fact), extract_subject(fact.text)
    for entry in known:
        sides = [(entry.item, entry.kind), *((each, kind) for each in entry.objections)]
        for item, old_kind in sides:
            if fact.sources[0] not in item.sources and not set(item.sources[:1]) & {*fact.sources}:
                continue
            if (kind == EntryKind.QUESTION) != (old_kind == EntryKind.QUESTION):
                continue
            other = extract_subject(item.text)
            same_anchor = kind == old_kind and fact.sources[0] in item.sources
            whole = min(len(subject), len(other)) if same_anchor else len(subject | other)
            if item.text == fact.text or 3 * len(subject & other) > 2 * whole:
                return item
    return None


def _find_repeat(fact: Item, current: Sequence[Entry], named: Item | None) -> Item | None:
    """Return the entry that it says again. A reply, which means nothing alone, repeats none."""
    subject, kind = extract_subject(fact.text), entries.get_kind(fact)
    if not subject or kind in REPLIES:
        return None
    alike = (e.item for e in current if e.kind == kind and extract_subject(e.item.text) == subject)

    def is_repeated(old: Item) -> bool:
        before, now = (
            [term for term in extract_keywords(each.text) if term not in cues.FRAMING]
            for each in (old, fact)
        )
        if kind == EntryKind.DECISION and old == named and before != now:
            return False  # "Web before mobile" has the words of "mobile before web".
        return set(before) == set(now) and not rivals.is_reversal(fact.text, old.text)

    return next(filter(is_repeated, alike), None)


def _add(catalog: Catalog, fact: Item, kind: EntryKind, rival: Entry | None) -> tuple[Item, str]:
    if rival and kind == EntryKind.OBJECTION:  # Its own author takes it back.
        kind = EntryKind.ANSWER if rival.kind == EntryKind.QUESTION else rival.kind
        fact = facts.merge_details(fact, entry=kind.value)
    category = entries.CATEGORIES[kind]
    stored = corrections.add_replacing(catalog, fact, category, rival.item if rival else None)
    if not (rival and stored.get_list("replaces")):
        return stored, ADDED
    disputes.retire_objections(catalog, rival, stored)
    return stored, CLOSED if rival.kind == EntryKind.QUESTION else REPLACED


def _merge(duplicate: Item, fact: Item) -> Item:
    """Return one entry for two readings of the same words, under the id that replies may cite."""
    quotes = [*entries.read_quotes(duplicate), *entries.read_quotes(fact)]
    kept = [
        quote
        for quote in dict.fromkeys(quotes)
        if not any(
            q != quote and q.message == quote.message and quote.text in q.text for q in quotes
        )
    ]
    kept.sort(key=lambda quote: str(quote.at))
    duplicate = facts.merge_details(
        duplicate,
        entry=duplicate.details.get("entry", fact.details["entry"]),
        why=duplicate.details.get("why", fact.details.get("why")),
        quotes=entries.write_quotes(kept),
    )
    return replace(duplicate, sources=tuple(dict.fromkeys([*duplicate.sources, *fact.sources])))
