"""The commands that change what is remembered."""

import re
from dataclasses import replace

from bot.access import channels
from bot.actions import conversations, erasure, facts, forgetting, inbox, recall, receipts
from bot.assistant import memory_edits
from bot.chat import notices
from bot.chat.commands.request import CONFIRM, Command, Request, reply_privately
from bot.core import services
from bot.errors import ErrorCode, Refused
from bot.events import Button, Reply
from memory.spaces import lookup

MATCHES = 8
NO_OPERATOR = "No operator is left. Restarting Rosemary prints a link for a new one."
REPLACED = "It replaces an earlier fact of yours, which I keep as history."


def remember(request: Request) -> Reply:
    message = request.message
    space = channels.register(request.place).space if request.aloud else None
    origin = (message.id, message.link) if message else ("", "")
    fact = facts.remember(request.identity, request.words, space, *origin)
    if message and fact.source_id == message.id:
        receipts.note_stored(message, fact)
    notes = (REPLACED,) if fact.get_list("replaces") else ()
    reply = Reply(memory_edits.describe_remembered(fact), notes=notes, private=not request.aloud)
    return notices.add_redaction_note(reply, request.words)


def forget(request: Request) -> Reply:
    if ids := _parse_ids(request):
        gone = forgetting.forget(request.identity, request.reach, ids)
        went = forgetting.format_counts(forgetting.count_kinds(gone))
        return reply_privately(
            f"Forgotten: {went}.", memory_edits.AFTERWARDS, notes=inbox.describe_originals(gone)
        )
    found, more = forgetting.find_matches(request.identity, request.reach, request.words, MATCHES)
    if not found:
        return reply_privately("I found nothing like that which you can remove.")
    how = f"To forget one or more, give their ids: {request.format_command('forget ID')}"
    also = forgetting.describe_dependents(forgetting.preview(request.reach, found))
    lines = ["Nothing is forgotten yet. These match:", *request.format_items(found), "", also, how]
    reply = reply_privately(*lines, notes=[forgetting.MORE] if more else [])
    line = " ".join(["forget", *(item.id for item in found)])
    if not re.fullmatch("forget( [0-9a-f]{16}){1,5}", line):  # A button holds no more.
        return reply
    return replace(reply, buttons=(Button(f"Forget {'these' if found[1:] else 'it'}", line, True),))


def share(request: Request) -> Reply:
    if request.place.private:
        raise Refused(
            ErrorCode.INVALID, "Use that in the channel that you want to share a fact with."
        )
    if ids := _parse_ids(request):
        fact = facts.share(request.identity, request.reach, ids[0], request.place)
        return Reply(memory_edits.describe_shared(fact))
    hits = recall.search(
        request.identity,
        request.words,
        limit=MATCHES,
        kinds=["fact"],
        reach=request.reach,
        spaces=request.reach.home,
    )
    if not (lines := request.format_items(h.item for h in hits if h.relevant and not h.item.until)):
        return reply_privately(
            f"No private fact of yours matches. {request.format_command('show')} lists them."
        )
    how = f"To post one here, give its id: {request.format_command('share ID')}"
    return reply_privately("Nothing is shared yet. These match:", *lines, "", how)


def erase(request: Request) -> Reply:
    warning = erasure.describe_last_operator(request.identity.person)
    needed = f"everything {CONFIRM}" if warning else "everything"
    if " ".join(request.words.lower().split()) not in {needed, f"everything {CONFIRM}"}:
        return reply_privately(
            "Nothing is erased yet. This erases your private memory, all that you said in "
            "channels, and your account, for every account that you have linked. "
            "It can't be undone.",
            *filter(None, [warning]),
            f"To go ahead, send {request.format_command(f'erase {needed}')}",
        )
    gone = erasure.erase_person(request.identity, request.identity.person)
    return reply_privately(
        f"Erased: {forgetting.format_counts(gone)}, and your account.",
        memory_edits.AFTERWARDS,
        notes=[NO_OPERATOR] if warning else [],
    )


def _parse_ids(request: Request) -> list[str]:
    """Return the words if they are all ids. Ids written by hand can have any shape."""
    words = re.findall(r"[^\s,`]+", request.words)
    catalog, readable = services.get_catalog(), request.reach.spaces
    known = (
        re.fullmatch("[0-9a-f]{16}", w) or lookup.find_by_id(catalog, readable, w) for w in words
    )
    return words if all(known) else []


def start_conversation(request: Request) -> Reply:
    place = request.place
    conversations.leave(
        request.identity.space if place.private else channels.get_space(place), place
    )
    said = "Your next message starts a new conversation. I still remember the old ones."
    return Reply(said, private=True, ends_session=True)


COMMANDS = [
    Command("remember", "Keep a fact", remember, "fact", required=True),
    Command("forget", "Forget something", forget, "id or words", required=True, protective=True),
    Command(
        "share", "Copy one of your facts into this channel", share, "id or words", required=True
    ),
    Command("erase", "Erase all that I know of you", erase, "confirmation", protective=True),
    Command("new", "Start a new conversation", start_conversation),
]
