"""The command that shows the team's record, and disputes and settles its entries."""

import re

from bot.access import channels, people
from bot.actions import recall, receipts, record
from bot.actions.record import Verdict
from bot.chat import notices
from bot.chat.commands.request import Command, Request, reply_privately
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import Reply
from memory import Item
from memory.spaces.entries import Entry, EntryKind, EntryState, get_kind

SHOWN = 12
EARLIER = 2  # Of the entries that one has replaced.
HEADINGS = {
    EntryKind.DECISION: "Decisions",
    EntryKind.OWNER: "Owners",
    EntryKind.FACT: "Facts",
    EntryKind.ACTION: "Actions",
    EntryKind.QUESTION: "Open questions",
    EntryKind.ANSWER: "Answered",
}
DISPUTE, SETTLE = "decisions dispute ID WHAT IS RIGHT", "decisions settle ID keep|accept|close"
# An id has a digit, so that "dispute process" is still a search.
_ACTING = re.compile(
    r"(dispute|settle)(?:\s+`?([0-9a-f]{16}|(?=[a-z]*\d)[\w-]{6,})`?[:,]?(?:\s+(.*))?)?",
    re.IGNORECASE | re.DOTALL,
)


def answer(request: Request) -> Reply:
    if not (acting := _ACTING.fullmatch(request.words)):
        return _show(request)
    verb, id, words = acting[1].lower(), acting[2], (acting[3] or "").strip()
    if verb == "dispute" and words:
        return _dispute(request, id, words)
    if verb == "settle" and words.lower() in set(Verdict):
        return _settle(request, id, Verdict(words.lower()))
    usage = request.format_command(DISPUTE if verb == "dispute" else SETTLE)
    return Reply(f"Use it like this: {usage}", private=True, problem=ErrorCode.INVALID)


def parse_objection(words: str) -> str:
    """Return the objection in what follows the command's name, or ""."""
    acting = _ACTING.fullmatch(words.strip())
    return (acting[3] or "").strip() if acting and acting[1].lower() == "dispute" else ""


def _show(request: Request) -> Reply:
    found = record.list_entries(request.identity, request.reach, record.Filter(request.words))
    notes = record.list_notes(request.reach)
    if not found:
        return reply_privately(
            "The record has nothing about that."
            if request.words
            else "The record is empty. I keep it from the channels that I listen to, once a "
            "conversation has settled. A message that begins “Decision:” or “Action:” goes in too.",
            notes=notes,
        )
    lines: list[str] = []
    for kind, heading in HEADINGS.items():
        if listed := [entry for entry in found[:SHOWN] if entry.kind == kind]:
            lines += [f"**{heading}**", *(x for e in listed for x in _format(request, e)), ""]
    if len(found) > SHOWN:
        lines.append(
            f"These are the latest {SHOWN} of {len(found):,}. Add words to narrow them, or see "
            f"them all with {request.format_command('web')}."
        )
    lines.append(f"If one is wrong: {request.format_command(DISPUTE)}")
    if any(entry.state == EntryState.DISPUTED for entry in found[:SHOWN]):
        lines.append(f"Its author or a moderator settles it: {request.format_command(SETTLE)}")
    return reply_privately(*lines, notes=notes)


def _format(request: Request, entry: Entry) -> list[str]:
    lines = request.format_items([entry.item])
    if entry.why:
        lines.append(f"  - Why: {markup.format_excerpt(entry.why)}")
    if others := [name for name in entry.people if name != entry.item.author]:
        lines.append(f"  - With {markup.format_excerpt(', '.join(others), 120)}")
    for objection in entry.open_objections:
        lines.append(f"  - Objection: {_quote(request, objection)} `{objection.id}`")
    for old in reversed(entry.replaced[-EARLIER:]):
        is_question = get_kind(old) == EntryKind.QUESTION
        lines.append(f"  - {'Answers' if is_question else 'Replaces'} {_quote(request, old)}")
    return lines


def _quote(request: Request, item: Item) -> str:
    zone = people.get_preferences(request.identity).timezone
    (source,) = recall.make_sources([item], request.reach, zone)
    return f"“{markup.format_excerpt(item.text)}” ({markup.format_credit(source)})"


def _is_here(request: Request, item: Item) -> bool:
    """Tell whether the command was given in the item's channel, where all may be told of it."""
    return not request.place.private and channels.get_space(request.place) == item.space


def _dispute(request: Request, id: str, words: str) -> Reply:
    entry, message = record.get(request.reach, id), request.message
    is_here = _is_here(request, entry.item)
    if request.aloud and not is_here:
        raise Refused(ErrorCode.INVALID, "Dispute that in the entry's own channel, or in a DM.")
    origin = (message.id, message.link if is_here else "") if message else ("", "")
    objection = record.dispute(request.identity, request.reach, id, words, *origin)
    if message and objection.source_id == message.id:
        receipts.note_stored(message, objection)
    name, where = markup.format_excerpt(objection.author, 40), request.reach.names[objection.space]
    how = request.format_command(f"decisions settle {entry.item.id} keep")
    lines = [
        f"{name} disputes {_quote(request, entry.item)}: “{markup.format_excerpt(objection.text)}”",
        f"All who can read {markup.escape(where)} see both in the record, until the entry's author "
        f"or a moderator uses {how}, or `accept` for the objection.",
    ]
    return notices.add_redaction_note(Reply("\n".join(lines), private=not is_here), words)


def _settle(request: Request, id: str, verdict: Verdict) -> Reply:
    entry = record.settle(request.identity, request.reach, id, verdict)
    said = "Closed:" if verdict == Verdict.CLOSE else "The dispute is settled. The record says"
    return Reply(f"{said} {_quote(request, entry.item)}", private=not _is_here(request, entry.item))


COMMANDS = [
    Command("decisions", "Show the team's decisions, owners and open questions", answer, "words")
]
