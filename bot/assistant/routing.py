"""Which path a message takes. The rules cost no model call."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from bot.assistant import catchup, periods
from bot.assistant.context import AnswerContext, add_instruction, quote_json
from bot.assistant.for_others import wording
from bot.assistant.scheduled import requests
from bot.assistant.times import time_parser
from bot.assistant.workflows import calls, plans
from bot.core import options, services
from bot.errors import Refused
from memory.context import builder
from memory.context.turn import Live, Turn
from memory.errors import NotFound
from memory.kinds import Role
from memory.model import ModelError
from memory.search.everyday import find_uncommon_terms
from memory.search.query import Query
from memory.spaces import transcripts


class Path(StrEnum):
    NONE = "none"
    RECALL = "recall"
    DEEP = "deep"
    WORKFLOW = "workflow"
    REMIND = "remind"
    FOR_OTHERS = "for others"  # A digest, or a reminder for someone else.
    CATCHUP = "catchup"
    SUGGESTED = "suggested"  # A workflow that the model chose, trusted as its tool would be.


CLASSIFIER = (
    "Do not answer the last message. Choose its route: none, for small talk or general knowledge; "
    "recall, if a few memories would answer it; deep, if it needs many to be counted or compared "
    "over time; workflow, if it asks to run one of these, whose name you then give: {names}."
)
SCHEMA = {
    "type": "object",
    "properties": {
        "route": {"type": "string", "enum": ["none", "recall", "deep", "workflow"]},
        "workflow": {"type": "string"},
    },
    "required": ["route"],
}

_SMALL_TALK = re.compile(
    r"\W*(?:(?:hi|hello|hey|thanks?|thank you|thx|cheers|bye|goodbye|good (?:morning|evening|night)"
    r"|ok|okay|cool|great|nice|lol|there|a lot|so much)\b\W*){1,5}|[^\w?]+",
    re.IGNORECASE,
)
_DEEP = re.compile(
    r"\bhow (?:many times|often) (?:did|have|has|had)\b"
    r"|\bhow (?:has|have|did) (?:my|our|\w+['’]s) .{1,80}\b(?:changed?|evolved?|shift(?:ed)?)\b"
    r"|\b(?:list|count|show me) (?:all the times|every time)\b",
    re.IGNORECASE,
)
_ASKED_DEEP = re.compile(r"\s*deep(?: recall)?:\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_RUN = re.compile(rf"{requests.POLITE}(?:run|start) (.+?)[?.!]?\s*", re.IGNORECASE | re.DOTALL)
_CATCHUP = re.compile(
    rf"{requests.POLITE}(?:catch me up|what (?:did|have) I miss(?:ed)?)(?:,? please)?\W*",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\babout (?:it|that|this|them)\b(?! (?:week|month|year))", re.IGNORECASE)
_POINTING = re.compile(
    r"^\s*(?:and|but|so|what about|how about|why)\b"
    r"|\b(?:that|it|its|this|those|these|they|them|their|he|she|him|her|his|there|then)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Route:
    path: Path
    words: str = ""  # What that path is given: a search, a question, a call or a reminder.


def choose(context: AnswerContext, turn: Turn, may_act: bool) -> Route:
    text = turn.text
    if may_act and (route := _match_request(context, text)):
        return route
    if asked := _ASKED_DEEP.fullmatch(text):
        return Route(Path.DEEP, asked[1])
    with context.glance:
        search = _expand_follow_up(turn)
    if turn.files or turn.live.replied_to or turn.live.linked:  # It is about these.
        return Route(Path.RECALL, "" if _is_small_talk(text) else search)
    if _CATCHUP.fullmatch(text):
        is_at_hand = turn.live.is_thread or (
            turn.live.messages and not catchup.list_listened(context.reach)
        )
        return Route(Path.NONE if is_at_hand else Path.CATCHUP)
    if options.get().router == options.Router.MODEL:
        return _classify(context, replace(turn, search=search), may_act) or Route(
            Path.RECALL, search
        )
    if _is_small_talk(text):
        return Route(Path.NONE)
    return Route(Path.DEEP, text) if _DEEP.search(text[:500]) else Route(Path.RECALL, search)


def find_period(context: AnswerContext, turn: Turn) -> Query | None:
    """Return the period, place or person that an ordinary question asks to have read."""
    if turn.files or turn.live.replied_to or turn.live.linked:
        return None
    pointing = _POINTS_BACK.search(turn.text[:500])
    with context.glance:
        return periods.parse(context, turn.text, _find_subject(turn) if pointing else "")


def _find_subject(turn: Turn) -> str:
    return _describe_subject(turn.live) or " ".join(_list_earlier_questions(turn))


def _is_small_talk(text: str) -> bool:
    name = rf"(?<!\w){re.escape(options.get().name)}(?!\w)"
    return bool(_SMALL_TALK.fullmatch(re.sub(name, "there", text[:200], flags=re.IGNORECASE)))


def _match_request(context: AnswerContext, text: str) -> Route | None:
    if len(text) < 2000 and (match := _RUN.fullmatch(text)):
        try:
            _, values, when = calls.parse(context, match[1])
        except (Refused, NotFound) as error:
            if isinstance(error, Refused) and "=" in text:  # A call with a mistake in it.
                return Route(Path.WORKFLOW, match[1])
        else:
            # "Run backup every night?" may only be a question.
            if not ((values or when) and text.rstrip().endswith("?")):
                return Route(Path.WORKFLOW, match[1])
    if wording.parse_message(text, context.mentioned, context.get_time()):
        return Route(Path.FOR_OTHERS, text)
    words = requests.find_request(text, context.get_time())
    if words and _is_for_the_rules(context, words):
        return Route(Path.REMIND, words)
    return None


def _is_for_the_rules(context: AnswerContext, reminder: str) -> bool:
    """Tell whether the rules can read the reminder, or must refuse it for want of a model."""
    try:
        found = time_parser.split(reminder, context.get_time())
    except Refused:  # The person is asked, as a small model would only claim to have set it.
        return True
    if found and found[1]:
        return True
    with suppress(ModelError):
        return bool(found or reminder.lower().startswith("to ")) and context.get_model() is None
    return True


def _expand_follow_up(turn: Turn) -> str:
    """Return what to search for. A follow-up names little, so earlier questions are added."""
    if not _is_follow_up(turn.text):
        return turn.text
    return f"{turn.text} {_find_subject(turn)}".strip()


def _list_earlier_questions(turn: Turn) -> list[str]:
    """Return the session's last messages, back to one that names its subject."""
    if not turn.session:
        return []
    page = transcripts.read(
        services.get_catalog(), turn.home[0], turn.session, turn.readable, limit=8
    )
    texts: list[str] = []
    for item in reversed(page.items):
        if item.role == Role.USER and item.id != turn.id and all(map(_is_follow_up, texts)):
            texts.append(item.text[:300])
    return texts


def _describe_subject(live: Live) -> str:
    """Return words that say what the conversation at hand is about."""
    if pointed := [live.replied_to] if live.replied_to else live.linked:
        return " ".join(item.text[:300] for item in pointed)
    spoken = [item for item in live.messages if item.role != Role.ASSISTANT]
    opening = spoken[:1] if live.is_thread else []
    said = dict.fromkeys(item.text[:300] for item in [*opening, *spoken[-1:]])
    return " ".join([live.title, *said]).strip()


def _is_follow_up(text: str) -> bool:
    if len(text) > 150:
        return False
    subject = len(find_uncommon_terms(text))
    return (subject <= 1 and bool(_POINTING.search(text))) or (
        not subject and len(text.split()) <= 2
    )


def _classify(context: AnswerContext, turn: Turn, may_act: bool) -> Route | None:
    names = [each.name for each in plans.list_workflows(context.reach.home)][:30] if may_act else []
    with suppress(ModelError):
        if model := context.get_model():
            asking = add_instruction(turn, CLASSIFIER.format(names=quote_json(names)))
            messages = builder.build(services.get_catalog(), replace(asking, guidance="")).messages
            choice = model.complete_json(messages, SCHEMA, max_tokens=60)
            if choice["route"] == Path.WORKFLOW and choice.get("workflow") in names:
                return Route(Path.SUGGESTED, choice["workflow"])
            if choice["route"] == Path.DEEP:
                return Route(Path.DEEP, turn.text)
            if choice["route"] == Path.NONE:
                return Route(Path.NONE)
    return None
