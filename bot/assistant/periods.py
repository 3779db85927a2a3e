"""Questions about a period, a channel or a person, which are read through and not searched."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.assistant.context import Answer, AnswerContext, add_remark
from bot.assistant.scheduled import time_parser
from bot.core import services
from bot.errors import ErrorCode, Refused
from memory import Item, Space
from memory.context import period
from memory.context.turn import Turn
from memory.index.terms import fold
from memory.search.parsing import dates
from memory.search.query import Query

USUAL = timedelta(days=7)
GUIDANCE = "Answer {asker} in plain sentences, and say who said what and when."
NOTHING = "Your memory has no messages from the time, place or person that is asked about."
NO_CHANNEL = "No channel of that name is in reach here."

_OVERVIEW = re.compile(
    r"\b(?:summari[sz]e|(?:summary|digest) of|recap|overview of|tl;?dr"
    r"|catch me up|fill me in|update me"
    r"|what (?:did|have) I miss|anything (?:new|important|interesting|happen)"
    r"|what(?:['’]s| is| was| has| have)?(?: been)? (?:happen(?:ed|ing)|changed|new|going on"
    r"|said|discussed|decided|agreed)"
    r"|what (?:did|have|were) (?:we|people|they|everyone|the team|I)(?: been)?"
    r" (?:discuss|talk|decid|agree|say|said|chat))",
    re.IGNORECASE,
)
_BY_PERSON = re.compile(
    r"\b(?:what (?:did|has|was) @?([^\W\d][\w.'’-]*(?: [^\W\d]+)??)(?: been)?"
    r" (?:say|said|writ|post|mention|tell|told|think|ask|suggest)"
    r"|summari[sz]e (?:what )?@?(\w+)(?:['’]s messages| said| wrote))",
    re.IGNORECASE,
)
_CHANNEL = re.compile(r"(?<![\w/&])#[^\W\d][\w.-]*\w|(?<![\w/&])#[^\W\d]")
_HERE = re.compile(r"\b(?:th(?:is|e) channel|here)\b", re.IGNORECASE)
_AWAY = re.compile(
    r"\b(?:away|off|gone|out|sick|offline|holiday|vacation|leave)(?: for)?(?: about| the last)? "
    r"((?:\w+ ){0,3}?(?:hour|day|week|fortnight|month)s?)\b",
    re.IGNORECASE,
)
_SINCE = re.compile(r"\bsince (?:last )?(?=\w+day\b)|\bsince (?=\d|last|yest)", re.IGNORECASE)
_TOPIC = re.compile(r"\b(?:about|regarding|with|on(?= the \D)|to(?= the )) (.+)", re.IGNORECASE)


def parse(context: AnswerContext, text: str, subject: str = "") -> Query | None:
    """Return what a question asks to have read, or None for any other kind of message.

    `subject` is what "it" stands for. Raise `Refused` for a channel that is out of reach.
    """
    text, person = text[:500], _BY_PERSON.search(text[:500])
    author = person[1] or person[2] if person else ""
    if author and not _read(context, Query("", author=author)):
        author = ""
    if not (author or _OVERVIEW.search(text)):
        return None
    found = make(context, text, author)
    if not (found.since or found.spaces):
        return None
    return replace(found, text=subject or topic[1]) if (topic := _TOPIC.search(text)) else found


def make(context: AnswerContext, words: str, author: str = "") -> Query:
    """Return the filters for the channels and the time that the words name."""
    query = Query(
        "",
        skip=[context.asked.id] if context.asked else [],
        asker=context.speakers,
        timezone=context.preferences.timezone,
        author=author,
        spaces=_find_channels(context, words),
        within=context.within,
    )
    spans = _find_spans(_CHANNEL.sub(" ", words), context.get_time())
    candidates = [replace(query, since=since, until=until) for since, until in spans]
    # "In March" is the latest March in which anything was said.
    if found := next((each for each in candidates if _read(context, each)), None):
        return found
    if candidates:
        return candidates[0]
    lately = replace(query, since=context.get_time() - USUAL)
    return lately if query.spaces and not author and _read(context, lately) else query


def apply(context: AnswerContext, turn: Turn, wanted: Query) -> Turn:
    """Return the turn with the period in place of a search."""
    if _read(context, wanted):
        return replace(turn, period=wanted, search="", guidance=GUIDANCE)
    is_exact = wanted.spaces or wanted.author  # Else it may be about the world, and not memory.
    return add_remark(replace(turn, search="") if is_exact else turn, NOTHING)


def list_messages(context: AnswerContext, wanted: Query) -> list[Item]:
    return _read(context, wanted, period.SCANNED)


def add_coverage(context: AnswerContext, wanted: Query, answer: Answer) -> Answer:
    """Say so if the model was shown only part of the period."""
    said = list_messages(context, wanted)
    read = len(set(said).intersection(answer.shown))
    if read == len(said) or not answer.text:
        return answer
    total = f"{len(said):,} or more" if len(said) == period.SCANNED else f"{len(said):,}"
    return answer.add_note(f"I read {read:,} of the {total} messages: ask about less to get more.")


def _read(context: AnswerContext, wanted: Query, limit: int = 2) -> list[Item]:
    return period.list_messages(services.get_catalog(), context.reach.spaces, wanted, limit)


def _find_channels(context: AnswerContext, words: str) -> Sequence[Space]:
    names = {name.casefold() for name in _CHANNEL.findall(words)}
    known = {space: name.casefold() for space, name in context.reach.names.items()}
    if names - set(known.values()):
        raise Refused(ErrorCode.NOT_FOUND, NO_CHANNEL)
    if not names and not context.place.private and _HERE.search(words):
        return [context.home]
    return sorted(space for space, name in known.items() if name in names)


def _find_spans(words: str, now: datetime) -> list[tuple[datetime, datetime | None]]:
    """Return the stretches of time that the words may mean, the latest first."""
    away = _AWAY.search(words)
    hours = re.search(r"\b(?:last|past) ((?:\w+ )?hours?)\b", words)
    length = away or hours
    if period := time_parser.parse_period(length[1] if length else words):
        return [(now - period, None)]
    spans = dates.find(fold(_SINCE.sub("on ", words)), now).spans
    open_ended = bool(_SINCE.search(words))

    def convert(timestamp: float) -> datetime:
        return datetime.fromtimestamp(timestamp, now.tzinfo)

    past = sorted((span for span in spans if span[0] <= now.timestamp()), reverse=True)
    if len(past) == 2 and re.search(r"\b(?:between|from)\b", words):
        past = [(past[1][0], past[0][1])]
    return [(convert(start), None if open_ended else convert(end)) for start, end in past]
