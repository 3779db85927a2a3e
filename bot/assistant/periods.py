"""Questions about a period, a channel or a person, which are read through and not searched."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from bot.actions import search_filters
from bot.assistant import period_times, period_wording
from bot.assistant.context import Answer, AnswerContext, add_remark
from bot.assistant.period_times import Span
from bot.core import markup, options, services
from bot.errors import ErrorCode, Refused
from memory import Item, Space
from memory.context import period
from memory.context.turn import Turn
from memory.errors import NotFound
from memory.search.query import Query

USUAL = timedelta(days=7)
NOTHING = "Your memory has no messages from the time, place or person that is asked about."
NO_CHANNEL = "No channel of that name is in reach here."
NO_TIME = "That period can't be read: give one such as 2025-03-04."

_HERE = re.compile(r"\b(?:th(?:is|e) channel|here)\b", re.IGNORECASE)
_LATELY = re.compile(r"\b(?:lately|recently)\b", re.IGNORECASE)
_EVER = re.compile(r"\b(?:everything|all time|ever|whole|entire|so far)\b", re.IGNORECASE)


def parse(context: AnswerContext, text: str, subject: str = "") -> Query | None:
    """Return what a question asks to have read, or None for any other kind of message.

    `subject` is what "it" stands for. Raise `Refused` for a channel that is out of reach.
    """
    if not (request := period_wording.parse(text[:500], options.get().name)):
        return None
    query = _make_query(context, request.person)
    if request.person and not _read(context, query):
        if query.own or not request.is_overview:
            return None
        query = replace(query, author="")
    names = set(context.reach.names.values())
    named_before, before = period_wording.take_channels(request.before, names)
    named, after = period_wording.take_channels(request.after, names)
    if period_wording.names_channel(before) or period_wording.names_channel(after):
        raise Refused(ErrorCode.NOT_FOUND, NO_CHANNEL)
    spaces = find_channels(context, named | named_before)
    if not spaces and not context.place.private and _HERE.search(text[:500]):
        spaces = [context.home]
    now = context.get_time()
    times = period_times.find(after, now, bare=request.is_summary or bool(spaces))
    topic = subject or period_wording.find_topic(after, times.words)
    query = replace(query, spaces=spaces, text=topic)
    if spans := times.spans or period_times.find(before, now).spans:
        return _choose_span(context, query, spans)
    is_usual = spaces and not (request.person or topic or _EVER.search(after))
    lately = replace(query, since=now - USUAL)
    if (is_usual or _LATELY.search(after)) and _read(context, lately):
        return lately
    return query if spaces else None


def make(context: AnswerContext, when: str, channel: str, person: str) -> Query:
    """Return the filters for a time, a channel and a person, any of which may be empty."""
    spaces = find_channels(context, [channel])
    query = replace(_make_query(context, person), spaces=spaces)
    if not when:
        return query
    if spans := period_times.find(when, context.get_time(), bare=True).spans:
        return _choose_span(context, query, spans)
    raise Refused(ErrorCode.INVALID, NO_TIME)


def find_channels(context: AnswerContext, names: Iterable[str]) -> list[Space]:
    """Return the channels of those names. Raise `Refused` if one is out of reach."""
    try:
        found = {each for n in names for each in search_filters.find_channels(context.reach, n)}
    except NotFound:
        raise Refused(ErrorCode.NOT_FOUND, NO_CHANNEL) from None
    return sorted(found)


def is_exact(wanted: Query) -> bool:
    """Tell whether it names a place or a person. A date alone may be part of the subject."""
    return bool(wanted.spaces) or period.is_by_person(wanted)


def apply(context: AnswerContext, turn: Turn, wanted: Query) -> Turn:
    """Return the turn with the period in place of a search, or beside it if the date is unsure."""
    if _read(context, wanted):
        search = turn.search if wanted.text and not is_exact(wanted) else ""
        return replace(turn, period=wanted, search=search)
    return add_remark(replace(turn, search="") if is_exact(wanted) else turn, NOTHING)


def list_messages(context: AnswerContext, wanted: Query) -> list[Item]:
    return _read(context, wanted, period.SCANNED)


def add_coverage(context: AnswerContext, wanted: Query, answer: Answer) -> Answer:
    """Say which days were read, and if the model was shown only part of them."""
    if not answer.text:
        return answer
    answer = add_dates(wanted, answer)
    said = list_messages(context, wanted)
    read = len(set(said).intersection(answer.shown))
    if read == len(said):
        return answer
    total = f"{len(said):,} or more" if len(said) == period.SCANNED else f"{len(said):,}"
    return answer.add_note(f"I read {read:,} of the {total} messages: ask about less to get more.")


def add_dates(wanted: Query, answer: Answer) -> Answer:
    """Say which days the words were taken to mean, as they may have meant others."""
    last = wanted.until - timedelta(seconds=1) if wanted.until else None
    since, until = markup.format_day(wanted.since), markup.format_day(last)
    if not (since or until):
        return answer
    days = since if since == until else f"{since or 'the start'} to {until or 'now'}"
    return answer.add_note(f"Period: {days}.")


def _make_query(context: AnswerContext, person: str) -> Query:
    own = person.casefold() in {"i", "me"}
    return Query(
        "",
        skip=context.asked_ids,
        asker=context.speakers,
        timezone=context.preferences.timezone,
        author="" if own else person,
        own=own,
        within=context.within,
    )


def _choose_span(context: AnswerContext, query: Query, spans: Sequence[Span]) -> Query:
    """Take the latest span in which anything was said, as "in March" may be any March."""
    candidates = [replace(query, since=since, until=until) for since, until in spans]
    return next((each for each in candidates if _read(context, each)), candidates[0])


def _read(context: AnswerContext, wanted: Query, limit: int = 2) -> list[Item]:
    return period.list_messages(services.get_catalog(), context.reach.spaces, wanted, limit)
