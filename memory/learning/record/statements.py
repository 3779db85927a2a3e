"""Entries that reflection comes upon, one statement at a time, among a channel's other facts."""

from collections.abc import Mapping, Sequence
from typing import Any

from memory.formats.items import Item
from memory.index.catalog import Catalog
from memory.learning import claims, speech
from memory.learning.claims import Statement
from memory.learning.record import checks, storing, windows
from memory.learning.speakers import SpeakerInfo
from memory.spaces import entries
from memory.spaces.entries import EntryKind


def choose_kind(
    catalog: Catalog, said: Statement, proposal: Mapping[str, Any], known: Sequence[Item]
) -> EntryKind | None:
    """Return the kind of entry that a proposed fact is, or None if it is no matter of the team."""
    space, sentence = said.message.space, said.sentence
    if space.is_personal:
        return None
    category, target = claims.read_category(proposal, False), _get_target(proposal, known)
    is_work = category in {"work", "knowledge", *claims.COLLECTIVE}
    if is_work and speech.find_owned(sentence) and speech.find_owned(str(proposal.get("fact"))):
        return EntryKind.OWNER
    if category == "decisions":
        return EntryKind.DECISION
    for entry in entries.list_entries(catalog, space) if target and is_work else ():
        if entry.item == target and entry.kind not in entries.CLOSABLE:
            return entry.kind
    is_ours = speech.is_about_work(sentence) and not speech.is_about_speaker(sentence)
    return EntryKind.FACT if category == "conventions" or (is_work and is_ours) else None


def store(
    catalog: Catalog,
    said: Statement,
    kind: EntryKind,
    proposal: Mapping[str, Any],
    known: Sequence[Item],
    speakers: SpeakerInfo,
) -> str:
    """Check a proposed fact as an entry, among the messages around it, and store it."""
    around = windows.read_around(catalog, said.message)
    if said.message not in around:
        return ""
    quote = {"message": around.index(said.message) + 1, "quote": said.quote}
    entry = {**proposal, "kind": kind, "text": proposal.get("fact"), "quotes": [quote]}
    if finding := checks.check(entry, around):
        return storing.store(catalog, finding, speakers, _get_target(proposal, known), around)
    return ""


def _get_target(proposal: Mapping[str, Any], known: Sequence[Item]) -> Item | None:
    is_rival = proposal.get("action") == "supersede"
    return claims.get_by_number(known, proposal.get("target")) if is_rival else None
