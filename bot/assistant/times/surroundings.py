"""Doubts about a phrase that the words around it raise."""

import re
from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches

from bot.assistant.times.errors import Unclear, refuse
from bot.assistant.times.parts import Parts
from bot.assistant.times.phrases import Phrase
from memory.dates import zones
from memory.dates.holidays import HOLIDAY
from memory.dates.words import MONTH, MONTHS, SPELLED, WEEKDAY, WEEKDAYS

DETERMINER = re.compile(r"(?:\b(?:the|an?|my|our|your|his|her|their|some|good|happy|merry)|'s) $")
CONTINUES = re.compile(
    r"\W*$|[,.;:!)]| - | (?:to|that|about|and|so|because|if|for|with|re|regarding|please|or|in|on"
    r"|at|when|before|after|as|but|by|from|i)\b"
)
_OPENS_TEXT = re.compile(r"[,.]? ?(?:please )?(?:(?:to|that|about|of|re|not to|for)\b|[:-] ?|$)")
_CHANGES_NEXT = re.compile(
    r"\b(?:before|after|until|till?|than|every|each|other|next|last|following|previous|early|late"
    r"|mid|between|or|and|to|past|from|except|not|half|quarter|within|around|first|second|third)"
    r"[ ,-]+$|[&~/] ?$|\d ?- ?$"
)
_CHANGES_LAST = re.compile(
    r"[, (-]*(?:[\d+/&~]|(?:before|after|until|till?|every|each|next|last|early|late|or|and|in|on"
    r"|at|by|from|except|but|unless|if|when|once|through|between|around|then|this|the following"
    rf"|week|time|am|pm|ish|latest|{SPELLED})\b)"
)
_LOOSE_NUMBER = re.compile(rf"(?<![\w$€£#.,])(?:[012]?\d(?:[0-5]\d)?|\d[0-5]\d|{SPELLED}) $")
_QUALIFIES = re.compile(rf",? (?:or|before|after|but|when|and (?:\d+|a half|{SPELLED}))\b")
_MORE_OF_TIME = re.compile(rf" ?(?:\d\d?\b(?! [a-z]{{3}})|\d+ ?[ap]m|{WEEKDAY}\b)|(?<=of) {MONTH}")
# Where it closes the words, such a phrase is as likely "the oven at 200", "John 3:16" or a move.
_LOOKALIKE = re.compile(r"at [1-9]\d\d$|\d:\d[1-46-9]\b(?! ?[ap])|from [a-z]+ to [a-z]+$")
_UNIT_TWICE = re.compile(r"\bin \S+ (min|hour|day|week)\w*,? (?:and )?\S+ \1")
_NAMED_DAY = re.compile(rf"{WEEKDAY}\b|{HOLIDAY}")
_PLAIN_START = re.compile(
    r"[, ]*(?:i|i'\w+|we|you|it's|go|get|talk|speak|reply|respond|write|head|walk|drive|listen"
    r"|remember|need|time|send|take|bring|give|move|add|call|email|return|don't|\w+ me)\b"
)
_ZONE_LIKE = re.compile(r"\b(?:[A-Z]{1,3}[SD]T|[A-Z]\w+ time|Eastern|Central|Mountain|Pacific)\b")
_PLACE = re.compile(r"(?:,| in| \() ?([A-Z]\w+(?: [A-Z]\w+)?|(?<=in )\w+(?: \w+)?$)")
_WHEREABOUTS = re.compile(r"[,.(] ?I(?:['’]| a)m in (\w+(?: [A-Z]\w+)?)")
_SPELLED_OUT = [*WEEKDAYS, *(name for name in MONTHS if len(name) > 6), "tomorrow", "tonight"]
_OTHER_HALF = {
    True: re.compile(r"\b(?:dinner|supper|bed|bedtime|evening|night|after (?:work|school))\b"),
    False: re.compile(
        r"\b(?:wake|get up|breakfast|morning|alarm|sunrise|dawn|first light|early"
        r"|before (?:work|school))\b"
    ),
}


def check_sides(text: str, lower: str, phrase: Phrase) -> None:
    """Raise `Unclear` if the words on either side of the phrase may be more of it."""
    before, after = lower[: phrase.start][-40:], lower[phrase.end :]
    previous, following = re.findall(r"[\w']+", before)[-1:], re.findall(r"[\w']+", after)[:1]
    is_loose_number = "clocks" not in phrase.parts and _LOOSE_NUMBER.search(before)
    is_word = re.match(r"(?:sun|sat|wed)\b", phrase.cut(text)) and phrase.start
    is_determined = DETERMINER.search(before) and not phrase.cut(lower).startswith(("at", "on"))
    if _CHANGES_NEXT.search(before) or is_loose_number or is_word or is_determined:
        raise Unclear(" ".join([*previous, phrase.cut(text)]))
    for word in previous + following:
        if len(word) > 4 and word not in _SPELLED_OUT and _is_misspelled(word):
            raise Unclear(word)
    unread = " ".join(text[phrase.end :].split(" to ")[0].split()[:4])
    if phrase.start:
        if not CONTINUES.match(after) or _QUALIFIES.match(after):
            raise Unclear(unread)
    elif re.match(r"\w|[+-]\d", after):
        raise Unclear(unread)
    elif opening := _OPENS_TEXT.match(after):
        if _MORE_OF_TIME.match(after, opening.end()):
            raise Unclear(" ".join(text[phrase.end :].split()[:2]))  # "At 5 to 6"
    elif _CHANGES_LAST.match(after) or (
        re.match(r",?(?: \S+){1,3} to ", after) and not _PLAIN_START.match(after)
    ):
        raise Unclear(unread)


def check_neighbours(text: str, lower: str, main: Phrase, phrases: Sequence[Phrase]) -> None:
    """Raise `Unclear` if the time may begin earlier than the phrase, or not be a time at all."""
    if _UNIT_TWICE.search(main.cut(lower)):
        raise Unclear(main.cut(text))
    if not main.start:
        return
    for each in phrases:
        if each.end + 1 == main.start and len(each.parts) > 1:  # "Is at 10 tomorrow | at 9"
            raise Unclear(text[each.start : main.end])
    before = lower[: main.start]
    is_text = _OPENS_TEXT.match(before) or _PLAIN_START.match(before)
    if not is_text and len(before.split()) <= 3 and lower.startswith(" to ", main.end):
        raise Unclear(text[: main.start])  # "Payday at 5pm to save"
    named = re.search(r"\bon (?!the |my )\w+ $", before)
    if named and _NAMED_DAY.match(lower, main.start):  # "On Palm Sunday"
        raise Unclear(text[named.start() : main.end])
    if purpose := re.search(r"\bso (?:that )?(?:i|we)\b", before):  # "So I get there at 6"
        raise Unclear(text[purpose.start() : main.end])
    if _LOOKALIKE.match(main.cut(lower)):
        raise Unclear(main.cut(text))


def _is_misspelled(word: str) -> bool:
    return "'" not in word and bool(get_close_matches(word, _SPELLED_OUT, cutoff=0.8))


def check_zone(text: str, chosen: Sequence[Phrase], now: datetime) -> None:
    """Raise `Unclear` for what may be a time zone that was not read."""
    place = _PLACE.match(text, chosen[-1].end) or _WHEREABOUTS.search(text)
    zone = zones.parse(place[1]) if place else None
    if place and zone and now.astimezone(zone).utcoffset() != now.utcoffset():  # "5pm in Tokyo"
        raise Unclear(place[0])
    for found in _ZONE_LIKE.finditer(text):
        if found.end() >= len(text.rstrip(")")) or any(
            0 <= found.start() - each.end <= 2 or 0 <= each.start - found.end() <= 2
            for each in chosen
        ):
            raise Unclear(found[0])


def check_half_of_day(lower: str, parts: Parts) -> None:
    """Refuse a guess between am and pm that the text speaks against, as in "at 6 to wake up"."""
    clock = parts["clocks"][0]
    if clock.is_open and "periods" not in parts:
        is_morning = clock.measure().total_seconds() < 12 * 3600
        if _OTHER_HALF[is_morning].search(lower):
            raise refuse(f"Is that {clock.hour}am or {clock.hour}pm? Nothing is set: ask again.")
