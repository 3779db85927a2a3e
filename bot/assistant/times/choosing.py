"""Which words of a request are its time, and which only speak of one.

In "at 5pm to book a table for Friday", Friday belongs to the table. Where that can't be told, or
words that look like a time are left unread, nothing is chosen.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from bot.assistant.times import leftovers, surroundings
from bot.assistant.times.errors import Unclear
from bot.assistant.times.lengths import Length
from bot.assistant.times.parts import Parts, has_day, is_repeat, is_settled, is_whole, merge
from bot.assistant.times.phrases import Phrase
from memory.dates import zones
from memory.dates.days import Kind

_ANCHORS = {"delay", "day", "clocks", "periods", "every", "recurs", "weekdays", "monthdays", "nth"}
_BOUNDS = {"start", "until", "until_clock", "lasting", "count", "skipped", "window"}
# After these words, what is said of a time may be news, and not when to remind.
_REPORTING = re.compile(
    r"\b(?:that|for|about|is|are|am|i'm|i'll|we|will|have|has|book|reserve|(?:re)?schedule|move"
    r"|cancel|confirm|tell|ask|say|invite|arrange|plan|prep\w*|set|meeting|party|trip|flight"
    r"|appointment|interview|exam|deadline|due|tickets?|table|game|match|concert|show|event"
    r"|he|she|they|it's|who|what|when|where|if|whether|weather|forecast)\b|[,;:]"
)
_ALSO = re.compile(r"\b(?:and|or|again|then|also|plus|not|no|actually|repeat\w*)[ ,]+$|& $")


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
    surroundings.check_sides(text, lower, main)
    surroundings.check_neighbours(text, lower, main, phrases)
    for other in (each for each in free if each is not main):
        if _is_mere_mention(lower, main, other):
            continue
        both = merge(parts, other.parts)
        if not both or main.start or other.end < len(lower) or _may_be_news(lower, main, other):
            raise Unclear(text[other.start : other.end])
        surroundings.check_sides(text, lower, other)
        parts, chosen = both, [main, other]
    leftovers.check(text, lower, parts, chosen, phrases)
    if "clocks" in parts:
        surroundings.check_half_of_day(lower, parts)
        if "zone" not in parts:
            surroundings.check_zone(text, chosen, now)
    return parts, chosen


def _is_owned(lower: str, phrase: Phrase, phrases: Sequence[Phrase]) -> bool:
    """Tell whether the phrase is part of what the reminder says."""
    if phrase.start == 0:
        return False
    before, words = lower[: phrase.start][-30:], phrase.cut(lower)
    if leftovers.has_owner(before):
        is_daily = any(each.parts.get("every") == Length(days=1) for each in phrases)
        if is_daily and before.endswith("for ") and words in {"next week", "next month"}:
            return False
        return not (before.endswith("about ") and phrase.parts.keys() == {"clocks"})
    if words.startswith("from ") and len(phrase.parts) == 1:  # "The notes from Monday"
        return not any(is_repeat(each.parts) for each in phrases)
    is_led = words.startswith(("at ", "on ", "in ", "by ", "@", "every", "each "))
    if is_led or any(0 <= each.start - phrase.end <= 2 for each in phrases):
        return False
    return _names_a_thing(lower, phrase)


def _names_a_thing(lower: str, phrase: Phrase) -> bool:
    before, words, day = lower[: phrase.start][-30:], phrase.cut(lower), phrase.parts.get("day")
    is_continued = surroundings.CONTINUES.match(lower, phrase.end)
    is_part_of_day = phrase.parts.keys() == {"day", "periods"}  # "The Monday night game"
    is_single = len(phrase.parts) == 1 and not phrase.parts.keys() & _BOUNDS
    is_short = is_single or (is_part_of_day and not is_continued)
    is_name = is_short and (not day or day.bare or day.kind != Kind.RELATIVE)
    if before.endswith("on the ") and is_continued:  # "On the Friday"
        return False
    if not is_name or surroundings.DETERMINER.search(before):  # "The 3pm call", "out of the sun"
        return is_name
    # "Christmas cards" and "1/2 pound" need no article, but "Friday maybe" is no thing.
    is_dated = "clocks" in phrase.parts or (day and day.kind == Kind.OF_WEEK and len(words) > 3)
    is_object = re.search(r"\bto \w+ $", before)
    return not is_continued and bool(is_object or not is_dated)


def _is_mere_mention(lower: str, main: Phrase, other: Phrase) -> bool:
    """Tell whether a second phrase leaves the time as the first gave it."""
    repeats = is_repeat(main.parts)
    names = other.parts.keys()
    if names == {"zone"}:
        return not re.search(rf"time|/|\b(?=\w{{3}}\b)(?:{zones.ABBREVIATION})\b", other.cut(lower))
    is_news = bool(_REPORTING.search(lower[main.end : other.start].lstrip(",:")))
    if names == {"lasting"} and "next" not in other.cut(lower):  # "Run for 30 minutes"
        is_elapsed = "every" in main.parts and main.parts["every"].seconds
        if other.parts["lasting"].days and not has_day(main.parts):
            return False  # "At 9 to take the pills for 7 days"
        return not repeats or bool(other.parts["lasting"].seconds and not is_elapsed)
    if names <= _BOUNDS:
        is_spare = names == {"count"} or (names == {"window"} and "clocks" in main.parts)
        return not repeats and (is_news or is_spare or is_settled(main.parts))
    if main.start or _ALSO.search(lower[: other.start][-30:]) or not is_whole(main.parts):
        return False
    if other.start > leftovers.find_afterthought(lower, main):
        return False  # "Sorry, I meant Wednesday"
    if not is_news and re.search(r"\b(?:and|then|before)\b", lower[main.end : other.start]):
        return False  # "To call Bo, then Ann at 10"
    if (repeats and "day" in names) or not (is_news or is_settled(main.parts)):
        return False  # "Every month at 9 to pay on the 1st"
    return names <= {"day", "clocks", "periods", "delay", "zone"} and (
        "zone" not in names or "clocks" in names
    )


def _may_be_news(lower: str, main: Phrase, other: Phrase) -> bool:
    """Tell whether the closing phrase may be what the reminder says, and not more of its time."""
    words = other.cut(lower)
    if other.parts.keys() <= _BOUNDS:
        return words.startswith("from ") and "window" not in other.parts
    if "weekdays" in other.parts and not words.startswith(("on ", "every ", "each ")):
        return True  # The word before may turn them round, as in "barring Saturdays".
    if (
        "day" in other.parts
        and "every" not in main.parts
        and not re.match("to[mdn]|tm|this", words)
    ):
        return True  # "At 5pm to see who works on Friday"
    is_amount = re.fullmatch(r"at (?:1[3-9]|[2-9]\d|\d{3,}|\d+\.\d+)", words)  # "Sell at 15"
    return bool(is_amount or _REPORTING.search(lower[main.end : other.start].lstrip(",:")))
