"""Doing what "Remember that…" and "Forget that…" say, where no model can call the tools."""

import re
from dataclasses import dataclass
from itertools import takewhile

from bot.access import rights
from bot.assistant import confirmations, memory_edits
from bot.assistant.context import REFUSALS, Answer, AnswerContext, explain_refusal
from bot.assistant.tools import facts
from bot.assistant.tools.base import ActionKind, ProposedAction
from bot.core import markup, naming, options, services
from memory import Item
from memory.context.turn import Turn
from memory.index.terms import extract_emoji, extract_terms
from memory.kinds import Role
from memory.search.asking import ends_in_question, is_question
from memory.spaces import lookup, transcripts

LOOK_BACK = 12  # Messages.
WHAT_TO_REMEMBER = "Tell me what to remember in your own words: “Remember that…”."
WHAT_TO_FORGET = "Tell me what to forget: “Forget that…”."

_OPENERS = "hey|hi|ok|okay|oh|and|also|actually|now|please"
_REQUEST = re.compile(
    r"(?P<polite>(?:can|could|would|will) you (?:please )?)?"
    r"(?:(?P<remember>remember|(?:don['’]?t|do not|never) forget)|forget(?: about)?)"
    r"(?![^\s,:.!?])(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
_BARE = re.compile(
    r"\W*(?:that|this|it|what I (?:just )?said|(?:my|the|that) last message)?"
    r"(?:,? (?:please|for me))?\W*",
    re.IGNORECASE,
)
_LINKING = re.compile(r"[\s,:]*(?:(?:that|this(?=:))(?![^\s,:])[\s,:]*)?", re.IGNORECASE)
# Unlike "that restaurant", these make "that" the start of a statement.
_CLAUSE = re.compile(r" that (?:(?:i|we|my|our|the|an?|it|there)\b|[A-Z])")


@dataclass(frozen=True)
class Request:
    kind: ActionKind
    words: str  # Empty if it is about the message before.


def strip_opening(text: str) -> str:
    """Return the text without a leading "please" or the like, or the bot's name."""
    names = "|".join(re.escape(name) for name in (options.get().name, naming.DEFAULT_HANDLE))
    return re.sub(rf"(?i)^\s*(?:(?:{_OPENERS}|{names})[,:!]?\s+){{0,3}}", "", text)


def parse(text: str) -> Request | None:
    """Return what the text asks to have remembered or forgotten, or None if it asks neither."""
    if not (match := _REQUEST.fullmatch(strip_opening(text.rstrip()))):
        return None
    kind, rest = ActionKind.REMEMBER if match["remember"] else ActionKind.FORGET, match["rest"]
    is_bare = len(rest) < 50 and bool(_BARE.fullmatch(rest))
    if match["polite"]:
        if kind == ActionKind.REMEMBER and not (is_bare or _CLAUSE.match(rest)):
            return None
        rest = rest.rstrip("?")
    elif rest.endswith("?") or (match["remember"] and is_question(f"remember{rest[:30]}")):
        return None
    return Request(kind, "" if is_bare else _LINKING.sub("", rest, count=1))


def carry_out(context: AnswerContext, turn: Turn) -> Answer | None:
    """Do what the message asks. Return None unless it asks to remember or to forget."""
    if not (request := parse(turn.text)):
        return None
    try:
        if request.kind == ActionKind.FORGET:
            return _forget(context, turn, request.words)
        return _remember(context, turn, request.words)
    except REFUSALS as error:
        return explain_refusal(error)


def _remember(context: AnswerContext, turn: Turn, words: str) -> Answer:
    rights.require_unpaused(context.identity)
    asked = context.asked_items
    if words:
        return memory_edits.remember(context, words, asked)
    replied_to = _find_replied_to(context)
    before = replied_to or _find_previous(turn)
    if not (before and rights.is_author(context.identity, before)):
        return Answer(WHAT_TO_REMEMBER, quoted=True)
    words = _get_statement(before)
    if not words or ends_in_question(words):
        return Answer(WHAT_TO_REMEMBER, quoted=True)
    if _get_reply_id(context) and not replied_to:  # They may mean a message that isn't stored.
        question = Answer(
            f"Shall I remember this? “{markup.format_excerpt(words)}”", used=(before,)
        )
        action = ProposedAction(ActionKind.REMEMBER, words, used=[before, *asked])
        return confirmations.ask(context, action, question)
    return memory_edits.remember(context, words, [before, *asked])


def _forget(context: AnswerContext, turn: Turn, words: str) -> Answer:
    """Forget at once what they repeat word for word of their own. Ask about anything else."""
    if words:
        listed = facts.find_to_forget(context, words)
    elif before := _find_replied_to(context) or _find_previous(turn):
        rights.require_change(context.identity, before)
        listed = (before,)
    else:
        return Answer(WHAT_TO_FORGET, quoted=True)
    if not listed:
        return Answer(facts.NO_MATCH, quoted=True)
    proposal = facts.propose_forgetting(context, listed)
    # A full list may have left some out.
    if (
        words
        and len(listed) < facts.MATCHES
        and all(_is_own_verbatim(context, i, words) for i in listed)
    ):
        return memory_edits.forget(context, proposal.action.ids)
    return confirmations.ask(context, proposal.action, proposal.question)


def _is_own_verbatim(context: AnswerContext, item: Item, words: str) -> bool:
    """Tell whether the item is theirs, and holds these words and no others."""
    is_own = rights.is_author(context.identity, item) and item.text == item.own_text
    said = _get_statement(item)
    return is_own and all(split(said) == split(words) for split in (extract_terms, extract_emoji))


def _get_statement(item: Item) -> str:
    """Return its author's own words, less a "Remember that" before them."""
    request = parse(item.own_text)
    if request is None:
        return item.own_text.strip()
    return request.words if request.kind == ActionKind.REMEMBER else ""


def _get_reply_id(context: AnswerContext) -> str:
    return str(context.asked.details.get("reply_to", "")) if context.asked else ""


def _find_replied_to(context: AnswerContext) -> Item | None:
    if context.asked and (id := _get_reply_id(context)):
        found = lookup.find_by_source(services.get_catalog(), context.asked.space, id)
        if found and found.audience <= context.reach.spaces:
            return found
    return None


def _find_previous(turn: Turn) -> Item | None:
    """Return the last thing that a person said here, unless "that" is a file or a forward."""
    if turn.files or not turn.session:
        return None
    page = transcripts.read(
        services.get_catalog(), turn.home[0], turn.session, turn.readable, limit=LOOK_BACK
    )
    earlier = list(takewhile(lambda item: item.id != turn.id, page.items))
    for item in reversed(earlier):
        request = parse(item.own_text)
        if item.role == Role.USER and (request is None or request.words):
            return item
    return None
