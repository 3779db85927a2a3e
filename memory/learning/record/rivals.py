"""Which entry a new one replaces, answers or disputes."""

from collections.abc import Sequence
from functools import lru_cache

from memory.formats.items import Item
from memory.learning import speech
from memory.learning.record import checks, cues
from memory.learning.record.checks import Finding
from memory.learning.speakers import SpeakerInfo
from memory.search.query import extract_keywords
from memory.spaces import entries
from memory.spaces.entries import Entry, EntryKind

# Each new entry is compared with all the others.
extract_subject = lru_cache(maxsize=10_000)(checks.extract_subject)


def find(
    finding: Finding, named: Item | None, current: Sequence[Entry], conversation: Sequence[Item]
) -> Entry | None:
    """Return the entry that the model names, if it is on the same subject, or one plainly so."""
    # If it was edited while the model wrote, it is no longer the entry that was meant.
    target = next(
        (e for e in current if named and (e.item.id, e.item.text) == (named.id, named.text)), None
    )
    if (
        target
        and _may_affect(finding.kind, target.kind)
        and _is_related(finding, target, conversation)
    ):
        return target
    plain = (each for each in reversed(current) if _plainly_affects(finding, each))
    return next(plain, None)


def _may_affect(new: EntryKind, old: EntryKind) -> bool:
    if new == EntryKind.QUESTION:
        return False
    if new == EntryKind.ANSWER:
        return old in {EntryKind.QUESTION, EntryKind.ANSWER}
    if new == EntryKind.ACTION:
        return old in entries.CLOSABLE
    return new != EntryKind.OWNER or old != EntryKind.DECISION


def _is_related(finding: Finding, old: Entry, conversation: Sequence[Item]) -> bool:
    """Return whether to believe a model that says the finding bears on the old entry."""
    said = " ".join(each.sentence for each in finding.evidence)
    names = extract_subject(" ".join(old.people))
    if (extract_subject(old.item.text) - names) & extract_subject(f"{finding.proposed} {said}"):
        return True
    if finding.kind == old.kind == EntryKind.DECISION:  # "DynamoDB from January" names no Redis.
        return cues.is_change(said)
    in_reply = old.kind == EntryKind.QUESTION or finding.kind == EntryKind.OBJECTION
    return in_reply and any(message.citation in old.item.sources for message in conversation)


def _plainly_affects(finding: Finding, old: Entry) -> bool:
    """Tell whether the wording alone shows that it replaces or answers the old entry."""
    new, known = extract_subject(finding.text), extract_subject(old.item.text)
    if finding.anchor.message.citation in old.item.sources:
        return False
    if finding.kind == old.kind == EntryKind.DECISION and _moves(finding, old.item.text):
        return True
    if not new & known:
        return False
    if old.kind == EntryKind.QUESTION:
        return finding.kind not in {*entries.CLOSABLE, EntryKind.OBJECTION} and known < new
    if finding.kind != old.kind or old.kind not in {EntryKind.DECISION, EntryKind.OWNER}:
        return False
    if new == known:
        return is_reversal(finding.text, old.item.text)
    if old.kind == EntryKind.OWNER:
        owned = [extract_subject(speech.find_owned(text)) for text in (finding.text, old.item.text)]
        said = finding.anchor.message.own_text[: speech.SCANNED_CHARS]
        excludes = cues.is_change(finding.anchor.sentence) or cues.is_correction(said)
        return bool(owned[0]) and owned[0] == owned[1] and excludes  # Two may share a thing.
    given_up = extract_subject(cues.find_given_up(finding.text))
    purposes = [extract_subject(cues.find_purpose(text)) for text in (finding.text, old.item.text)]
    if all(purposes):
        return purposes[0] == purposes[1] and not known <= new - given_up
    return bool(given_up) and given_up <= known - extract_subject(cues.find_given_up(old.item.text))


def _moves(finding: Finding, old: str) -> bool:
    """Tell whether it moves the very thing that the old decision chose something for.

    The model can't name the old one if both are in the stretch that it reads.
    """
    if not (moved := _extract_moved(finding.proposed)):
        return False
    chosen = extract_subject(finding.proposed.rpartition(" to ")[2])
    is_same_thing = moved == set(extract_keywords(cues.find_purpose(old)))
    return is_same_thing and not chosen & extract_subject(old)


@lru_cache(maxsize=1)
def _extract_moved(text: str) -> frozenset[bytes]:
    return frozenset(extract_keywords(cues.find_moved(text)))


def is_reversal(new: str, old: str) -> bool:
    """Tell whether two texts with the same key words say opposite things."""
    return speech.is_negated(new) != speech.is_negated(old) or checks.swaps_choice(new, old)


def is_objection(finding: Finding, old: Entry, speakers: SpeakerInfo) -> bool:
    """Tell whether it says that the entry is wrong, rather than that things have changed."""
    message, sentence = finding.anchor.message, finding.anchor.sentence
    if old.kind == EntryKind.QUESTION or (old.item.at and message.at and message.at < old.item.at):
        return False
    if message.speaker and message.speaker == old.item.speaker:
        return False
    if finding.kind == EntryKind.OBJECTION:
        return True
    if cues.is_objection(message.own_text[: speech.SCANNED_CHARS]):
        return not speakers.moderates(message.speaker)
    if finding.kind in {EntryKind.DECISION, EntryKind.ACTION} or cues.is_change(sentence):
        return False
    return not speakers.moderates(message.speaker)
