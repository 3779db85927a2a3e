"""Which entry a new one replaces, answers or disputes."""

import re
from collections.abc import Sequence
from functools import lru_cache

from memory.formats.items import Item
from memory.learning import speech
from memory.learning.record import checks, cues
from memory.learning.record.checks import Finding
from memory.learning.speakers import SpeakerInfo
from memory.spaces import entries
from memory.spaces.entries import Entry, EntryKind

# Each new entry is compared with all the others.
extract_subject = lru_cache(maxsize=10_000)(checks.extract_subject)

_PURPOSE = re.compile(r"\b(?:with|use|using|on|to) [\w.+# -]{1,30}? for ([^,.;:]+)", re.IGNORECASE)
_GIVEN_UP = re.compile(r"\b(?:instead of|rather than|replac\w+) ([^,;:]+?)(?: with |[,;:]|$)", re.I)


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
    if not new & known or finding.anchor.message.citation in old.item.sources:
        return False
    if old.kind == EntryKind.QUESTION:
        return finding.kind not in {*entries.CLOSABLE, EntryKind.OBJECTION} and known < new
    if finding.kind != old.kind or old.kind not in {EntryKind.DECISION, EntryKind.OWNER}:
        return False
    if new == known:
        return speech.is_negated(finding.text) != speech.is_negated(old.item.text)
    if old.kind == EntryKind.OWNER:
        owned = [extract_subject(speech.find_owned(text)) for text in (finding.text, old.item.text)]
        return bool(owned[0]) and owned[0] == owned[1] and cues.is_change(finding.anchor.sentence)
    purposes = [_extract_part(_PURPOSE, text) for text in (finding.text, old.item.text)]
    if all(purposes):
        return purposes[0] == purposes[1] and not known <= new - _extract_part(
            _GIVEN_UP, finding.text
        )
    given_up = _extract_part(_GIVEN_UP, finding.text)
    return bool(given_up) and given_up <= known - _extract_part(_GIVEN_UP, old.item.text)


def _extract_part(pattern: re.Pattern[str], text: str) -> frozenset[bytes]:
    match = pattern.search(text)
    part = re.split(r" (?:instead|rather|because|from|since|as) ", match[1])[0] if match else ""
    return extract_subject(part)


def is_objection(finding: Finding, old: Entry, speakers: SpeakerInfo) -> bool:
    """Tell whether it says that the entry is wrong, rather than that things have changed."""
    message, sentence = finding.anchor.message, finding.anchor.sentence
    if old.kind == EntryKind.QUESTION or (old.item.at and message.at and message.at < old.item.at):
        return False
    if message.speaker and message.speaker == old.item.speaker:
        return False
    if finding.kind == EntryKind.OBJECTION:
        return True
    if cues.is_objection(message.own_text[: checks.SCANNED_CHARS]):
        return not speakers.moderates(message.speaker)
    if finding.kind in {EntryKind.DECISION, EntryKind.ACTION} or cues.is_change(sentence):
        return False
    return not speakers.moderates(message.speaker)
