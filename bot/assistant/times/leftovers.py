"""The words that are left once the time is taken out.

A word of time among them is a doubt, unless it can't move the time that was read, or the grammar
shows that it belongs to the text. So a wording that nobody foresaw is asked about.
"""

import re
from collections.abc import Iterator, Sequence

from bot.assistant.times import time_words
from bot.assistant.times.errors import Unclear
from bot.assistant.times.parts import Parts, has_day, is_repeat, is_settled, is_whole
from bot.assistant.times.phrases import Phrase

# The text takes a time as its own after these, as in "for Friday" and "it starts at 3".
_OWNERS = (
    r"for|about|of|re|regarding|since|is|are|was|were|be|it's|starts?|begins?|ends?|opens|closes"
    r"|leaves|arrives|expires"
)
_OWNER = re.compile(rf"\b(?:{_OWNERS})(?: now| still)?[ :]+$")
# But not in "to start at 8", "see how Bo is at 5" or ", ends Friday", which lack such a subject.
_NO_OWNER = re.compile(
    r"(?:\bto|,|\b(?:how|where)(?: \w+){1,2}|\b(?:date|time|day|one))"
    r" (?:be|is|are|starts?|begins?|ends?)[ :]+$"
)
# Punctuation with more after it, where people add to a time or correct it.
_AFTERTHOUGHT = re.compile(r"[,;.!?] |\(| - ")

_ARTICLE = r"(?:the|an?|my|our|your|his|her|their|some|\w+'s)"
_OWNER_OF_NOUN = re.compile(rf"\b(?:{_OWNERS})[ :]+(?:{_ARTICLE} )?(?:[a-z]+ )?$")
_OF_THING = re.compile(r" of (?!the |my |our )[a-z]")
_PART_OF = re.compile(
    r"\b(?:end|start|beginning|middle|rest|day|week|_+|at the \w+) of (?:\w+ ){0,2}$"
)
_TAKES_EVENT_WORD = re.compile(r"\b(?:look|ask(?: \w+)?|check|see|find out|know|decide|to) $")
_OBJECT = re.compile(
    rf"(?:^|_ |_, )to \w+ (?:up |out )?(?:{_ARTICLE} (?:[a-z]+ )?)?$"
    r"|\b(?:good|happy(?: new)?|nice|great|date|movie|game|quiz) $"
)
_NOUN_FOLLOWS = re.compile(
    r"[ -](?!(?:to|that|about|and|so|because|if|for|with|or|in|on|at|of|when|before|after|as|but|by"
    r"|from|is|would|works|please|maybe|ideally|only|too|then|though|i|we|he|she|they|it|you|the|my"
    r"|next|this)\b)[a-z]"
)
_NOUNS = (time_words.DAY_NOUNS, time_words.CLOCK_NOUNS)
_EVENTS = (time_words.AFTER_EVENT, time_words.BEFORE_EVENT, time_words.LIMITS)
_DAYS = (time_words.DAY_NOUNS, time_words.DAYS, time_words.FOREIGN_DAYS)
_CLOCKS = (time_words.CLOCK_NOUNS, time_words.CLOCKS, time_words.NUMERALS)


def check(
    text: str, lower: str, parts: Parts, chosen: Sequence[Phrase], phrases: Sequence[Phrase]
) -> None:
    """Raise `Unclear` for words that no phrase reads, and that could change the time."""
    lower = re.sub("[_#]", "*", lower)  # They now mark the time itself, and any other phrase.
    for each in phrases:
        blank = ("_" if each in chosen else "#") * (each.end - each.start)
        lower = lower[: each.start] + blank + lower[each.end :]
    doubts = _list_doubts(lower, parts, chosen[0])
    if found := time_words.ALTERING.search(lower) or next(doubts, None):
        raise Unclear(text[found.start() : found.end()])


def has_time_words(lower: str) -> bool:
    """Tell whether any word speaks of time in English."""
    kinds = (time_words.ALTERING, time_words.DAY_NOUNS, time_words.DAYS, time_words.CLOCKS)
    return any(each.search(lower) for each in kinds)


def has_owner(before: str) -> bool:
    """Tell whether the words before a time make it part of what the reminder says."""
    return bool(_OWNER.search(before)) and not _NO_OWNER.search(before)


def find_afterthought(lower: str, main: Phrase) -> int:
    """Return where the first clause after the time's own begins, or the end of the text."""
    found = _AFTERTHOUGHT.search(lower, main.end + 2)
    return found.start() if found else len(lower)


def _list_doubts(lower: str, parts: Parts, main: Phrase) -> Iterator[re.Match[str]]:
    moving, afterthought = _list_moving(parts, main), find_afterthought(lower, main)
    always = (*_DAYS, *_CLOCKS, time_words.REPEATS, time_words.LOOSE_NUMBERS)
    for kind in dict.fromkeys([*always, *moving]):
        for found in kind.finditer(lower):
            before, after = lower[: found.start()][-40:], lower[found.end() :][:40]
            is_beside = re.match(r"\W*_", after) or re.search(r"_,? (?:and (?:at |on )?)?$", before)
            is_added = found.start() >= afterthought
            # A word such as "early" or "late" says less than a time of day that was read.
            is_weak = kind is time_words.CLOCKS and not re.search(r"_,? and $", before)
            could_move = kind in moving or ((is_beside or is_added) and not is_weak)
            if could_move and not _belongs_to_text(kind, before, after):
                yield found


def _list_moving(parts: Parts, main: Phrase) -> list[re.Pattern[str]]:
    """Return the kinds of words that could add to what the parts say."""
    if not main.start and is_settled(main.parts):
        return []
    kinds = [time_words.REPEATS] if not is_repeat(parts) else [time_words.LIMITS]
    kinds += [*_DAYS, time_words.LOOSE_NUMBERS]
    if not ("clocks" in parts or is_whole(parts)):
        kinds += [*_CLOCKS, time_words.AFTER_EVENT, time_words.BEFORE_EVENT]
    elif not (has_day(parts) or is_whole(parts)):
        kinds += [time_words.AFTER_EVENT, time_words.DATE_NUMERALS]
    elif is_repeat(parts) and "clocks" not in parts:
        kinds += _CLOCKS
    return kinds


def _belongs_to_text(kind: re.Pattern[str], before: str, after: str) -> bool:
    if kind in _EVENTS:
        return bool(_TAKES_EVENT_WORD.search(before))  # "Look after", "ask when"
    if kind is time_words.REPEATS or _PART_OF.search(before):
        return False
    if kind in _NOUNS:
        is_led = re.search(r"\b(?:on|in|at|by|next|this|every|each) $", before)
        names_a_thing = _NOUN_FOLLOWS.match(after) and not is_led and not _is_time_next(after)
        is_amount = before[-2:-1].isdigit() and _OF_THING.match(after)  # "20 minutes of yoga"
        is_owned = _OBJECT.search(before) or _OWNER_OF_NOUN.search(before)
        return bool(names_a_thing or is_amount or is_owned)
    return kind is not time_words.LOOSE_NUMBERS and has_owner(before)


def _is_time_next(after: str) -> bool:
    return any(kind.match(after, 1) for kind in (*_DAYS, *_CLOCKS))
