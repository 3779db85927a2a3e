"""Reading whom a reminder is for, and what a digest is of, from English with no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.assistant.scheduled.requests import ABOUT, POLITE, RECALLING, SETTING
from bot.assistant.times import time_parser
from bot.errors import Refused
from bot.events import Speaker

MAX_CHARS = 2000

_NAME = r"(?:#[^\s,]*[^\s,.:!?]|<#\d+>)"
_THIS = r"(?:(?:this|the) channel|here)"
_REMIND = re.compile(
    rf"{POLITE}(?:(remind)|(?:{SETTING}|send)(?: up)? a reminder (?:for|to)) (.+)",
    re.IGNORECASE,
)
_TIME_FIRST = re.compile(rf"{POLITE}(.{{1,100}}?),? {POLITE}remind (.+)", re.IGNORECASE)
_PING = re.compile(rf"{POLITE}(?:ping|nudge) (@.+)", re.IGNORECASE)
_GROUP = re.compile(
    r"(?:(?:the|my|our) (?:whole |entire )?team|(?:the|this) (?:channel|group)|us(?: all)?"
    rf"|every(?:one|body)|@(?:here|channel|everyone)|(?P<only>{_NAME}))(?![\w'’-])"
    rf"(?: here\b| in {_THIS}\b| in (?P<within>{_NAME}))?",
    re.IGNORECASE,
)
_SELF = re.compile(r"(?:me|myself)\b", re.IGNORECASE)
_JOINER = re.compile(r"(?:,? (?:and|&) |, ?| )", re.IGNORECASE)
_OPENER = re.compile(r"[:,]|(?:to|that|about|of)\b", re.IGNORECASE)

_DIGEST = re.compile(
    rf"{POLITE}(?P<before>.{{0,80}}?){POLITE}\b(?P<verb>post|send|give|share|schedule|set up|DM)"
    r"(?: (?P<whom>me|us))?(?: an?| the)?(?: (?P<often>daily|weekly|monthly|hourly))?"
    r" (?P<noun>digest|summary|recap|round-?up)\b(?P<after>.*)",
    re.IGNORECASE,
)
_SOURCES = re.compile(
    r"\b(?:of|for|from|on) "
    r"(?:(?:what happened|what was said"
    r"|(?:the )?(?:activity|messages|(?:last |past )?(?:day|week)))"
    r" (?:in|of) )?"
    rf"(?:the )?(?P<names>(?:{_NAME}|{_THIS})(?:(?:,? and |, ?| & | (?=[#<])){_NAME})*)"
    r"(?: channels?\b)?",
    re.IGNORECASE,
)
_BARE_SOURCES = re.compile(rf"(?P<names>{_NAME}(?:(?:,? and |, ?| ){_NAME})*)", re.IGNORECASE)
_DESTINATION = re.compile(
    rf"\b(?:(?:in|to|into) (?:(?P<name>{_NAME})|{_THIS}\b)|here\b|(?P<me>(?:to|for) me|by DM)\b)",
    re.IGNORECASE,
)
_REPEATING = re.compile(r"\b(?:every|each|daily|weekly|monthly|hourly|weekdays)\b", re.IGNORECASE)
# "A summary of #eng on Friday" is about last Friday.
_AHEAD = re.compile(r"\b(?:tomorrow|tonight|next|at \d|in (?:\d|an? |half))", re.IGNORECASE)
_UNITS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}

HERE = "here"


@dataclass(frozen=True)
class ReminderRequest:
    """With neither people nor a channel, it is for someone who was not mentioned."""

    words: str  # When, and of what.
    people: Sequence[Speaker] = ()
    with_asker: bool = False
    channel: str = ""  # A name, or `HERE`.


@dataclass(frozen=True)
class DigestRequest:
    time: str
    sources: Sequence[str]  # Names, or `HERE`.
    destination: str  # A name, `HERE`, or "" for the asker alone.


def parse_message(
    text: str, mentioned: Sequence[Speaker], now: datetime
) -> ReminderRequest | DigestRequest | None:
    """Return what a message asks to have scheduled, unless that is a reminder for its author."""
    if len(text) > MAX_CHARS:
        return None
    text = " ".join(text.split()).rstrip("? ")
    if not (match := _REMIND.fullmatch(text)):
        return _parse_reworded(text, mentioned, now) or _parse_digest(text)
    words = match[2]
    if found := _parse_recipients(words, mentioned):
        timeless = ABOUT.match(found.words) and not _has_time(found.words, now)
        return None if RECALLING.match(found.words) or (timeless and found.channel) else found
    is_own = _SELF.match(words) or _OPENER.match(words) or RECALLING.match(words)
    if is_own or not match[1] or _opens_with_time(words, now):
        return None
    return ReminderRequest(words) if " to " in words or _has_time(words, now) else None


def parse_remind_command(
    words: str, mentioned: Sequence[Speaker], now: datetime
) -> ReminderRequest | None:
    """Read whom `remind` is for. Its words may begin with the subject: "the team lunch"."""
    words = " ".join(words.split())
    found = _parse_recipients(words, mentioned)
    if found is None:
        return ReminderRequest(words) if re.match(r"<?@", words) else None
    is_addressed = found.people or _OPENER.match(found.words) or words[0] == "@"
    return found if is_addressed or _opens_with_time(found.words, now) else None


def parse_catchup_command(words: str) -> DigestRequest | None:
    """Read "#eng here every weekday at 9". Without a repeat it is an ordinary catch-up."""
    if not _REPEATING.search(words):
        return None
    destination, rest = _take_destination(" ".join(words.split()))
    sources, rest = _take_sources(_BARE_SOURCES, rest)
    return DigestRequest(rest, sources, destination or "")


def _parse_reworded(
    text: str, mentioned: Sequence[Speaker], now: datetime
) -> ReminderRequest | None:
    """Read "tomorrow at 9, remind the team to vote" and "ping @Bo at 5 about lunch"."""
    if match := _PING.fullmatch(text):
        found = _parse_recipients(match[1], mentioned)
        return found if found and found.people and _has_time(found.words, now) else None
    if not ((match := _TIME_FIRST.fullmatch(text)) and _is_time(match[1], now)):
        return None
    found = _parse_recipients(match[2], mentioned)
    if found is None:
        return None if _SELF.match(match[2]) else ReminderRequest(match[2])
    if RECALLING.match(found.words):
        return None
    return replace(found, words=f"{match[1]} {found.words}")


def _parse_recipients(words: str, mentioned: Sequence[Speaker]) -> ReminderRequest | None:
    found: list[Speaker] = []
    left, with_asker, position, end = list(mentioned), False, 0, 0
    while True:
        if person := _match_mention(words[position:], left):
            left.remove(person)
            found.append(person)
            end = position + len(_format_mention(person))
        elif not with_asker and (own := _SELF.match(words, position)):
            with_asker, end = True, own.end()
        else:
            break
        if not (joiner := _JOINER.match(words, end)):
            break
        position = joiner.end()
    if found:
        # One more name, which is no mention, must not be taken for the start of the text.
        is_whole = not re.match(r",? (?:and |& |<?@)", words[end:])
        return ReminderRequest(words[end:].strip(), found if is_whole else (), with_asker)
    if group := _GROUP.match(words):
        channel = group["only"] or group["within"] or HERE
        return ReminderRequest(words[group.end() :].strip(), channel=channel)
    return None


def _match_mention(words: str, mentioned: Sequence[Speaker]) -> Speaker | None:
    """Return who the words begin with: of namesakes the first, and "@Bo Li" sooner than "@Bo"."""
    fitting = (p for p in mentioned if re.match(rf"{re.escape(_format_mention(p))}(?!\w)", words))
    return max(fitting, key=lambda person: len(person.name), default=None)


def _format_mention(person: Speaker) -> str:
    return "@" + " ".join(person.name.split())


def _has_time(words: str, now: datetime) -> bool:
    try:
        return time_parser.split(words, now) is not None
    except Refused:  # A time that is past, or doesn't exist.
        return True


def _is_time(words: str, now: datetime) -> bool:
    try:
        return time_parser.parse(words, now) is not None
    except Refused:
        return False


def _opens_with_time(words: str, now: datetime) -> bool:
    opening = words.split()[:8]
    if any(_is_time(" ".join(opening[: end + 1]), now) for end in range(len(opening))):
        return True
    return bool(re.match(r"(?i)(?:at|in|on|every|each|today|tonight|this|next)\b|\d", words))


def _parse_digest(text: str) -> DigestRequest | None:
    if not (match := _DIGEST.fullmatch(re.sub(r"(?i),? please\b|[.!]+$", "", text))):
        return None
    before = match["before"].strip(" ,")
    if before and not re.match(r"(?i)(?:every|each|on|at|in|tomorrow|daily|weekly)\b", before):
        return None  # "Why did you post a digest every day?"
    sources, rest = _take_sources(_SOURCES, match["after"])
    destination, rest = _take_destination(rest)
    time, often = f"{before} {rest}".strip(), (match["often"] or "").lower()
    is_digest = match["noun"].lower() == "digest"
    if not (sources or is_digest) or (not is_digest and re.search(r"(?i)\b(?:of|last)\b", time)):
        return None  # A summary of something else.
    if often and not _REPEATING.search(time):
        if not (time or is_digest):
            return None
        time = f"every {_UNITS[often]} {time}".strip()
    if not (_REPEATING.search(time) or _AHEAD.search(time)):
        return None
    if destination is None:
        is_private = (match["whom"] or "").lower() == "me" or match["verb"].lower() == "dm"
        destination = "" if is_private else HERE
    return DigestRequest(time, sources, destination)


def _take_sources(pattern: re.Pattern[str], words: str) -> tuple[list[str], str]:
    if not (match := pattern.search(words)):
        return [], words
    names = re.findall(rf"{_NAME}|{_THIS}", match["names"], re.IGNORECASE)
    return [name if name[0] in "#<" else HERE for name in names], _cut(words, match)


def _take_destination(words: str) -> tuple[str | None, str]:
    if not (match := _DESTINATION.search(words)):
        return None, words.strip(" ,")
    return "" if match["me"] else match["name"] or HERE, _cut(words, match)


def _cut(words: str, match: re.Match[str]) -> str:
    return f"{words[: match.start()].strip(' ,')} {words[match.end() :].strip(' ,')}".strip()
