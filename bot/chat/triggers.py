"""Whether the bot speaks. Adapters only report why a message arrived."""

import re
from datetime import timedelta

from django.utils import timezone

from bot.access import channels, people
from bot.actions import conversations, repeats
from bot.assistant.context import Answer
from bot.chat import arrivals
from bot.core import options
from bot.events import Incoming, Place, Sender, Trigger
from memory import Item
from memory.context.turn import Live
from memory.kinds import Role
from memory.search.asking import is_question
from memory.search.repeats import addressing

CALLS = {Trigger.DIRECT, Trigger.MENTION, Trigger.REPLY}
FRESH = timedelta(minutes=2)  # Of an older question, the bot may not have heard all that followed.

# Words that open a sentence, with a comma after them, and are nobody's name.
_OPENERS = (
    r"(?:lol|lmao|ha(?:ha)+|he(?:he)+|hey|hi|hello|yo|oh|ah|hm+|um+|wow|oops|ok|okay|so|well|and"
    r"|but|also|btw|anyway|thanks|thx|thank you|cheers|sorry|please|yes|yeah|yep|no|nope|sure|right"
    r"|great|good|nice|cool|perfect|fine|alright|wait|now|then|next|first|second|again|however"
    r"|otherwise|instead|true|wrong|correct|interesting|awesome|excellent|agreed|done|understood"
    r"|maybe|plus|still|today|tomorrow|yesterday|question|example|note|deep|memory|\w{4,}ly)"
)
_LEAD = re.compile(rf"(?:\W*{_OPENERS}\b)*\W*", re.IGNORECASE)
_GREETING = re.compile(r"\b(?:hey|hi|hello|yo|thanks|thx|cheers|sorry|lol)\W*$", re.IGNORECASE)
_NAME_FIRST = re.compile(
    r"[^\W\d]+ ?[,:] |(?!What|Wh|How)[A-Z]\w+ (?:can|could|would|will|do|did|are|have) (?:you|u)\b"
)
_NAME_LAST = re.compile(r"(?:, (\w+)|[,?.!] ?@(\w+)[\w ]{0,20})\W*$")
_TO_OTHERS = re.compile(
    r"\b(?:cc|fyi):? @|@(?:here|channel|everyone)\b|\b(?:you (?:guys|all|two)|y['’]?all)\b"
    r"|^\W*(?:(?:can|could|does|did|has|is) )?(?:any|some|every)(?:one|body)\b",
    re.IGNORECASE,
)
_AFTER_CALL = r"(?!\w) ?(?:[,:!?]|$|(?:can|could|what|how|why|please)\b)"
_LAUGH = re.compile(r"(?:\W|:\w+:|lol|lmao|rofl|ha(?:ha)+|he(?:he)+|\+1)*", re.IGNORECASE)
_REQUEST = re.compile(
    r"(?:remind|remember|forget|make|show|write|add|try|shorten|translate|run|save|tell|list|give)\b",
    re.IGNORECASE,
)


def should_answer(incoming: Incoming, answerable: Item | None = None) -> bool:
    """Tell whether the bot speaks, by the message's trigger and the conversation so far.

    `answerable` is the message as it was overheard and stored, once an earlier answer fits it.
    """
    if incoming.sender != Sender.PERSON:
        return False
    if answerable:
        return is_open_question(incoming) and not _has_response(incoming, answerable)
    if incoming.trigger != Trigger.THREAD:
        return incoming.trigger in CALLS
    exchange = conversations.get_exchange(incoming.place)
    if incoming.calls_other or not (exchange or incoming.during_answer):
        return False
    text = incoming.text[:1000].strip()
    opening, rest = _split_lead(text)
    if re.match(re.escape(options.get().name) + _AFTER_CALL, rest, re.IGNORECASE):
        return True
    if _calls_someone(incoming.place.platform, opening, rest):
        return False
    if text and _LAUGH.fullmatch(text[:60]):
        return False
    if incoming.during_answer:
        return True
    if not exchange or exchange.partner != people.make_speaker_id(incoming.speaker):
        return False
    # Where others have spoken too, a remark may as well be for them.
    return not exchange.shared or is_question(rest) or bool(_REQUEST.match(rest))


def is_open_question(incoming: Incoming) -> bool:
    """Tell whether it has just been asked of a channel that takes automatic answers."""
    if incoming.sender != Sender.PERSON or incoming.reply_to or incoming.calls_other:
        return False
    text = incoming.text[:1000].strip()
    is_post = bool(incoming.title) and incoming.opening == incoming.id
    if not (is_post or is_question(text)) or timezone.now() - incoming.at > FRESH:
        return False
    if not channels.is_answering(incoming.place):
        return False
    first = _split_lead(text)[1].partition(" ")[0]
    names_someone = first.endswith((",", ":")) and people.has_first_name(
        incoming.place.platform, first[:-1]
    )
    return not names_someone


def _has_response(incoming: Incoming, asked: Item) -> bool:
    """Tell whether anyone else, the bot included, has spoken in its thread or answered it."""
    thread = incoming.opening or incoming.id
    for number, later in enumerate(arrivals.list_later(incoming)):
        is_loose = not (later.reply_to or later.calls_other or is_question(later.text))
        if thread == later.opening or incoming.id == later.reply_to:
            return True
        is_next = number == 0 and is_loose
        if later.place == incoming.place and (
            is_next or addressing.is_for(later.text, asked.author)
        ):
            return True
    return repeats.is_taken(asked, thread)


def _split_lead(text: str) -> tuple[str, str]:
    lead = _LEAD.match(text)
    return (text[: lead.end()], text[lead.end() :]) if lead else ("", text)


def expect_follow_up(place: Place, asked: Item, answer: Answer, live: Live) -> None:
    """Let whoever was answered in a channel's thread go on without a mention."""
    if place.private or not place.thread:
        return
    others = {item.speaker for item in live.messages if item.role == Role.USER} - {asked.speaker}
    awaits_word = bool(answer.buttons) or answer.text.rstrip().endswith("?")
    is_shared = bool(others) and live.is_thread and not awaits_word
    conversations.open_exchange(asked.space, place, asked.speaker, is_shared)


def _calls_someone(platform: str, opening: str, rest: str) -> bool:
    if _NAME_FIRST.match(rest) or _TO_OTHERS.search(rest) or opening.endswith("@"):
        return True
    first, last = rest.partition(" ")[0].rstrip("?!."), _NAME_LAST.search(rest)
    if _GREETING.search(opening):
        is_lone_name = first == rest.rstrip("?!.") and first.istitle()
        if is_lone_name or people.has_first_name(platform, first):
            return True
    if last is None:
        return False
    name = last[1] or last[2]
    if name.casefold() == options.get().name.casefold():
        return False
    is_short = len(rest.split()) <= 2 and name.istitle()
    return bool(last[2]) or is_short or people.has_first_name(platform, name)
