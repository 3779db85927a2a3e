"""Which words of a request are its time, and which only speak of one.

In "at 5pm to book a table for Friday", Friday belongs to the table. Where that can't be told, or
words that look like a time are left unread, nothing is chosen.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches

from bot.assistant.times.errors import Unclear, refuse
from bot.assistant.times.lengths import UNIT
from bot.assistant.times.parts import Parts, merge
from bot.assistant.times.phrases import Phrase
from memory.dates import zones
from memory.dates.days import Kind
from memory.dates.words import MONTH, MONTHS, SPELLED, WEEKDAY, WEEKDAYS

_ANCHORS = {"delay", "day", "clocks", "periods", "every", "recurs", "weekdays", "monthdays", "nth"}
_REPEATS = {"every", "recurs"}
_BOUNDS = {"start", "until", "until_clock", "lasting", "count", "skipped", "window"}
_EVENTS = (
    "breakfast|lunch|dinner|supper|work|school|class|bed|bedtime|dark|sunset|sunrise|dawn|dusk"
)
_FEASTS = "diwali|eid|ramadan|hanukkah|passover|yom kippur|lent|solstice|equinox|anniversary"

# The text takes a time as its own after these, as in "for Friday" and "it starts at 3".
_OWNER = re.compile(
    r"\b(?:for|about|of|re|regarding|since|is|are|was|were|be|it's|starts?|begins?|ends?|opens"
    r"|closes|leaves|arrives|expires)[ :]+$"
)
_DETERMINER = re.compile(r"(?:\b(?:the|an?|my|our|your|his|her|their|some|good|happy|merry)|'s) $")
_CONTINUES = re.compile(
    r"$|[,.;:!)]| - | (?:to|that|about|and|so|because|if|for|with|re|regarding|please|or|in|on|at"
    r"|when|before|after|as|but|by|from|i)\b"
)
_OPENS_TEXT = re.compile(r"[,.]? ?(?:please )?(?:(?:to|that|about|of|re|not to|for)\b|[:-] ?|$)")
# After these words, what is said of a time may be news, and not when to remind.
_REPORTING = re.compile(
    r"\b(?:that|for|about|is|are|am|i'm|i'll|we|will|have|has|book|reserve|(?:re)?schedule|move"
    r"|cancel|confirm|tell|ask|say|invite|arrange|plan|prep\w*|set|meeting|party|trip|flight"
    r"|appointment|interview|exam|deadline|due|tickets?|table|game|match|concert|show|event"
    r"|he|she|they|it's|who|what|when|where|if|whether|weather|forecast)\b|[,;:]"
)
_ALSO = re.compile(r"\b(?:and|or|again|then|also|plus|not|no|actually|repeat\w*)[ ,]+$|& $")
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
_PLAIN_START = re.compile(
    r"[, ]*(?:i|i'\w+|we|you|it's|go|get|talk|speak|reply|respond|write|head|walk|drive|listen"
    r"|remember|need|time|send|take|bring|give|move|add|call|email|return|don't)\b"
)
# These change a time that is otherwise whole.
_ALTERING = re.compile(
    rf"\b(?:{UNIT} (?:before|earlier|early|prior|ahead|in advance|beforehand)"
    r"|(?:every|each) (?:few|couple|several|other|so often|\d+)|bi-?(?:week|month)ly"
    rf"|(?:twice|thrice|times) (?:a|per|each) {UNIT}|(?:and|then) again|repeat(?:ing|edly)"
    r"|all (?:week|month|year)|and the (?:next day|day after)|except (?:on )?(?:\w+ )?holidays"
    r"|(?:his|her|their|your) time|time ?zone)\b|[,(] ?[ap]m\)?$"
)
_TIME_LIKE = re.compile(
    rf"\b(?:(?:next|last|this|following|coming|same|every|each|that) (?:{UNIT}|weekend|time|{MONTH}"
    r"|spring|summer|autumn|fall|winter|term|semester|night)"
    rf"|(?:in|within|after) (?:an?|a few|a couple|several|some|\d+|{SPELLED})(?: \w+)? "
    rf"(?:{UNIT}|bit|while)"
    rf"|(?:in|by|until|before|after|during|early|mid|late)[ -](?:{MONTH}|20\d\d"
    r"|the (?:new year|week|weekend|spring|summer|autumn|fall|winter))|over the weekend"
    rf"|on (?:[\w']+ ){{0,3}}(?:\w*day|eve|{_FEASTS})|(?:end|start|beginning|middle) of (?:\w+ )?"
    rf"(?:{UNIT}|{MONTH})|(?:{WEEKDAY}|{UNIT}) (?:after|before)|ago|eo[wm]|fortnight)\b"
)
_CLOCK_LIKE = re.compile(
    rf"\b(?:(?:at|by|around|before|after|until|during) (?:\d[\w:.]*|(?:the )?(?:{_EVENTS}))"
    r"|(?:lunch|dinner|tea|bed) ?time|first thing|last thing|eod|cob|close of business|later|early"
    r"|late|soon|asap|\d+ ?ish|o'?clock|[ap]\.m|pm|when (?:i|we)"
    r"|(?:before|after) (?:i|we|the|my))\b"
    r"|\d ?[ap]m\b|(?<![\w$€£.])[012]?\d[.:][0-5]\d(?![\w.])|\bon (?:my|the) way\b|\bovernight\b"
    r"|\b(?:mid|early|late)[ -]?(?:morning|afternoon|evening)\b"
    r"|@ ?\d|(?<![\w-])\d{3,4}(?: ?hrs)?$"
)
_ZONE_LIKE = re.compile(r"\b(?:[A-Z]{1,3}[SD]T|[A-Z]\w+ time|Eastern|Central|Mountain|Pacific)\b")
_PLACE = re.compile(r"(?:,| in| \() ?([A-Z]\w+(?: [A-Z]\w+)?)")
_SPELLED_OUT = [*WEEKDAYS, *(name for name in MONTHS if len(name) > 6), "tomorrow", "tonight"]
_OTHER_HALF = {
    True: re.compile(r"\b(?:dinner|supper|bed|bedtime|evening|night)\b"),
    False: re.compile(r"\b(?:wake|get up|breakfast|morning|alarm|sunrise)\b"),
}


def choose(
    text: str, lower: str, phrases: Sequence[Phrase], now: datetime
) -> tuple[Parts, list[Phrase]] | None:
    """Return the parts of the time and the phrases that give them, or None if there is no time."""
    free = [each for each in phrases if not _is_owned(lower, each, phrases)]
    anchored = [each for each in free if each.parts.keys() & _ANCHORS]
    if not anchored:
        return None
    main = anchored[0] if anchored[0].start == 0 else anchored[-1]
    parts, chosen = main.parts, [main]
    _check_edges(text, lower, main)
    for other in (each for each in free if each is not main):
        if _is_mere_mention(lower, main, other):
            continue
        both = merge(parts, other.parts)
        if not both or main.start or other.end < len(lower) or _may_be_news(lower, main, other):
            raise Unclear(text[other.start : other.end])
        _check_edges(text, lower, other)
        parts, chosen = both, [main, other]
    _check_rest(text, lower, parts, chosen, phrases)
    if "clocks" in parts:
        _check_half_of_day(lower, parts)
        if "zone" not in parts:
            _check_zone(text, chosen, now)
    return parts, chosen


def has_time_words(lower: str) -> bool:
    return any(each.search(lower) for each in (_ALTERING, _TIME_LIKE, _CLOCK_LIKE))


def _is_owned(lower: str, phrase: Phrase, phrases: Sequence[Phrase]) -> bool:
    """Tell whether the phrase is part of what the reminder says."""
    if phrase.start == 0:
        return False
    before, words = lower[: phrase.start][-30:], lower[phrase.start : phrase.end]
    if _OWNER.search(before) or (words.startswith("from ") and len(phrase.parts) == 1):
        return True
    is_led = words.startswith(("at ", "on ", "in ", "by ", "@", "every", "each "))
    if is_led or any(0 <= each.start - phrase.end <= 2 for each in phrases):
        return False
    day = phrase.parts.get("day")
    is_name = len(phrase.parts) == 1 and (not day or day.bare or day.kind != Kind.RELATIVE)
    # As in "the 3pm call", "Christmas cards" and "out of the sun".
    return is_name and bool(_DETERMINER.search(before) or not _CONTINUES.match(lower, phrase.end))


def _is_whole(parts: Parts) -> bool:
    if "delay" in parts and parts["delay"].seconds:
        return True
    named = parts.keys() & _ANCHORS - {"clocks", "periods", "every"}
    has_day = named or ("every" in parts and parts["every"].days == 1)
    return bool(has_day and "clocks" in parts) or ("every" in parts and parts["every"].seconds > 0)


def _is_settled(parts: Parts) -> bool:
    """Tell whether no more words could move it, as "next week" could move "Friday at 9"."""
    is_open = "day" in parts and parts["day"].kind in {Kind.OF_WEEK, Kind.OF_MONTH}
    return _is_whole(parts) and not (is_open or parts.keys() & _REPEATS)


def _is_mere_mention(lower: str, main: Phrase, other: Phrase) -> bool:
    """Tell whether a second phrase leaves the time as the first gave it."""
    repeats = main.parts.keys() & _REPEATS
    names = other.parts.keys()
    if names == {"zone"}:
        return not re.search(
            rf"time|/|\b(?=\w{{3}}\b)(?:{zones.ABBREVIATION})\b", _cut(lower, other)
        )
    is_news = bool(_REPORTING.search(lower[main.end : other.start].lstrip(",:")))
    if names == {"lasting"} and "next" not in _cut(lower, other):  # "Run for 30 minutes"
        is_elapsed = "every" in main.parts and main.parts["every"].seconds
        return not repeats or bool(other.parts["lasting"].seconds and not is_elapsed)
    if names <= _BOUNDS:
        return not repeats and (is_news or names <= {"count", "window"} or _is_settled(main.parts))
    if main.start or _ALSO.search(lower[: other.start][-30:]) or not _is_whole(main.parts):
        return False
    if not (is_news or _is_settled(main.parts)):
        return False  # "Every month at 9 to pay on the 1st"
    return names <= {"day", "clocks", "periods", "delay", "zone"} and (
        "zone" not in names or "clocks" in names
    )


def _may_be_news(lower: str, main: Phrase, other: Phrase) -> bool:
    """Tell whether the closing phrase may be what the reminder says, and not more of its time."""
    if other.parts.keys() <= _BOUNDS:
        return False
    words = _cut(lower, other)
    if (
        "day" in other.parts
        and "every" not in main.parts
        and not re.match("to[mdn]|tm|this", words)
    ):
        return True  # "At 5pm to see who works on Friday"
    is_amount = re.fullmatch(r"at (?:1[3-9]|[2-9]\d|\d{3,}|\d+\.\d+)", words)  # "Sell at 15"
    return bool(is_amount or _REPORTING.search(lower[main.end : other.start].lstrip(",:")))


def _cut(text: str, phrase: Phrase) -> str:
    return text[phrase.start : phrase.end]


def _check_edges(text: str, lower: str, phrase: Phrase) -> None:
    """Raise `Unclear` if the words on either side of the phrase may be more of it."""
    before, after = lower[: phrase.start][-40:], lower[phrase.end :]
    previous, following = re.findall(r"[\w']+", before)[-1:], re.findall(r"[\w']+", after)[:1]
    is_loose_number = "clocks" not in phrase.parts and _LOOSE_NUMBER.search(before)
    is_word = re.match(r"(?:sun|sat|wed)\b", _cut(text, phrase)) and phrase.start
    is_determined = _DETERMINER.search(before) and not _cut(lower, phrase).startswith(("at", "on"))
    if _CHANGES_NEXT.search(before) or is_loose_number or is_word or is_determined:
        raise Unclear(" ".join([*previous, _cut(text, phrase)]))
    for word in previous + following:
        if len(word) > 4 and word not in _SPELLED_OUT and _is_misspelled(word):
            raise Unclear(word)
    unread = " ".join(text[phrase.end :].split(" to ")[0].split()[:4])
    if phrase.start:
        if not _CONTINUES.match(after) or _QUALIFIES.match(after):
            raise Unclear(unread)
    elif re.match(r"\w|[+-]\d", after):
        raise Unclear(unread)
    elif opening := _OPENS_TEXT.match(after):
        if re.match(
            rf" ?(?:\d\d?\b(?! [a-z]{{3}})|\d+ ?[ap]m|{WEEKDAY}\b)", after[opening.end() :]
        ):
            raise Unclear(" ".join(text[phrase.end :].split()[:2]))  # "At 5 to 6"
    elif _CHANGES_LAST.match(after) or (
        re.match(r",?(?: \S+){1,3} to ", after) and not _PLAIN_START.match(after)
    ):
        raise Unclear(unread)


def _is_misspelled(word: str) -> bool:
    return "'" not in word and bool(get_close_matches(word, _SPELLED_OUT, cutoff=0.8))


def _check_rest(
    text: str, lower: str, parts: Parts, chosen: Sequence[Phrase], phrases: Sequence[Phrase]
) -> None:
    """Raise `Unclear` for words that no phrase reads, and that could change the time."""
    for each in phrases:
        blank = "_" * (each.end - each.start)
        lower = lower[: each.start] + blank + lower[each.end :]
    is_exact = "clocks" in parts or _is_whole(parts)
    patterns = [_ALTERING]
    is_news = _is_whole(parts) and _REPORTING.search(lower) and not parts.keys() & _REPEATS
    if chosen[0].start or not (is_news or _is_settled(chosen[0].parts)):
        patterns += [_TIME_LIKE] if is_exact else [_TIME_LIKE, _CLOCK_LIKE]
    for pattern in patterns:
        for found in pattern.finditer(lower):
            if pattern is _ALTERING or not _OWNER.search(lower[: found.start()][-30:]):
                raise Unclear(text[found.start() : found.end()])


def _check_zone(text: str, chosen: Sequence[Phrase], now: datetime) -> None:
    """Raise `Unclear` for what may be a time zone that was not read."""
    place = _PLACE.match(text, chosen[-1].end)
    zone = zones.parse(place[1]) if place else None
    if place and zone and now.astimezone(zone).utcoffset() != now.utcoffset():  # "5pm in Tokyo"
        raise Unclear(place[0])
    for found in _ZONE_LIKE.finditer(text):
        if found.end() >= len(text.rstrip(")")) or any(
            0 <= found.start() - each.end <= 2 or 0 <= each.start - found.end() <= 2
            for each in chosen
        ):
            raise Unclear(found[0])


def _check_half_of_day(lower: str, parts: Parts) -> None:
    """Refuse a guess between am and pm that the text speaks against, as in "at 6 to wake up"."""
    clock = parts["clocks"][0]
    if clock.is_open and "periods" not in parts:
        is_morning = clock.measure().total_seconds() < 12 * 3600
        if _OTHER_HALF[is_morning].search(lower):
            raise refuse(f"Is that {clock.hour}am or {clock.hour}pm? Nothing is set: ask again.")
