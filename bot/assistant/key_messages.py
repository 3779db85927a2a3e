"""Finding the key messages of a stretch of talk by rules: decisions, open questions, mentions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from bot.access import people
from bot.actions import record
from bot.assistant.context import AnswerContext
from bot.core import services
from memory import Item
from memory.context.period import DECISION
from memory.search.everyday import find_uncommon_terms
from memory.spaces.entries import EntryKind
from memory.upkeep import derivation

ANSWERED_WITHIN = timedelta(minutes=10)
HEADINGS = {
    EntryKind.DECISION: "Decisions",
    EntryKind.OWNER: "Owners and actions",
    EntryKind.ACTION: "Owners and actions",
    EntryKind.QUESTION: "Open questions",
}
MENTIONS = "Mentions of you"


def find(context: AnswerContext, said: Sequence[Item]) -> dict[str, list[Item]]:
    """Return the key messages under their headings."""
    names = {
        context.preferences.name,
        *(each.name for each in people.list_linked(context.identity)),
    } - {""}
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.IGNORECASE)
    sections: dict[str, list[Item]] = {"Decisions": [], "Open questions": [], MENTIONS: []}
    for position, message in enumerate(said):
        question = bool(re.search(r"\?(?:\s|$)", message.text))
        if not question and DECISION.search(message.text):
            sections["Decisions"].append(message)
        elif question and not _is_answered(message, said[position + 1 : position + 30]):
            sections["Open questions"].append(message)
        if names and message.speaker not in context.speakers and mention.search(message.text):
            sections[MENTIONS].append(message)
    return _add_record(sections, said)


def _add_record(sections: dict[str, list[Item]], said: Sequence[Item]) -> dict[str, list[Item]]:
    """Put the record's entries in place of the messages that they rest on."""
    cited = {message.citation for message in said}
    known = record.read({message.space for message in said})[::-1]
    recorded = {source for entry in known for source in entry.item.sources}
    merged: dict[str, list[Item]] = {title: [] for title in [*HEADINGS.values(), *sections]}
    for title, messages in sections.items():
        merged[title] = [
            m for m in messages if title not in HEADINGS.values() or m.citation not in recorded
        ]
    for entry in known:
        sides = [entry.item, *entry.open_objections]
        is_news = any(not cited.isdisjoint(each.sources) for each in sides)
        if is_news and not entry.item.until and entry.kind in HEADINGS:
            merged[HEADINGS[entry.kind]] += sides
    return merged


def _is_answered(question: Item, later: Sequence[Item]) -> bool:
    """Tell whether the bot, a statement on its subject, or a prompt yes or no answered it."""
    replies = [m for m in later if m.space == question.space and m.speaker != question.speaker]
    statements = [message for message in replies if "?" not in message.text]
    words = find_uncommon_terms(re.sub(r"@\w+", "", question.text))
    if any(words & find_uncommon_terms(message.text) for message in statements):
        return True
    for reply in replies[:1]:
        soon = reply.at and question.at and reply.at - question.at < ANSWERED_WITHIN
        if soon and re.match(r"(?i)(?:yes|yep|yeah|no|nope|sure|I can|I will|I do)\b", reply.text):
            return True
    made = derivation.find_derived(services.get_catalog(), [replace(question, session="")], ())
    return any(item.question == question.citation and item.text for item in made)
