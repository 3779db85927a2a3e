"""Which of the messages after a question answer it. The cues are English."""

import re
from collections.abc import Sequence, Set

from memory.formats.items import Item
from memory.kinds import Role
from memory.search.asking import is_question
from memory.search.everyday import find_uncommon_terms
from memory.search.repeats import addressing, phrasing

MOST_QUOTED = 3
READ_CHARS = 400

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_EMPTY = re.compile(
    r"\b(?:(?:do ?n[o']?t|dont) (?:really )?(?:know|understand|follow|remember)"
    r"|no (?:idea|clue)"
    r"|not (?:really |quite )?sure|dunno|idk"
    r"|good (?:question|luck)|me (?:too|neither)"
    r"|same (?:here|problem|issue|question|thing|error)|(?:also|too) (?:like|want|need) to know"
    r"|(?:wondering|seeing|getting|having) (?:the same|this too|that too)"
    r"|(?:let me|lemme|i'?ll|i will|will) (?:check|look|see|ask|find|get back|take a look)"
    r"|give me a|i think so|looking into|(?:one|a|1) (?:sec|second|moment|minute)"
    r"|hang on|hold on|google"
    r"|(?:please|pls) (?:provide|give|share|post|paste|send|describe|clarify)|pastebin"
    r"|rephrase|know nothing|off.?topic|better (?:place|off asking)"
    r"|more (?:info|information|details)|full details|dm me|pm me|sent you"
    r"|(?:ask|question for|write in to) (?:in |on |the )?(?:#|@|https?:|support)|wrong channel)",
    re.IGNORECASE,
)
_CHATTER = re.compile(
    r"(?:\W|\d\b|:\w+:|(?:lol|lmao|ha(?:ha)+|heh?e?|hm+|oh|ah|ok|okay|hi|hello|hey|bump|same|wow"
    r"|following|thanks?|you|thx|welcome|np|no problem|nice|cool|great|sorry|interesting"
    r"|ugh|oof|there|morning)\b)*|!\S+.*",
    re.IGNORECASE,
)
_SUGGESTION = re.compile(
    r"\? +https?://|^https?://|\b(?:(?:did|have) you tr(?:y|ied)|why not|how about|maybe)\b", re.I
)
_OWN_PROBLEM = re.compile(
    r"\W*(?:(?:hi|hello|hey)\W+)?i(?:'?m| am)? (?:want|need|trying|can'?t)\b", re.I
)
_ASIDE = re.compile(
    r"\W*(?:oops|whoops|sorry, (?!no\b|you\b|it|th)|(?:see|as) above|(?:yeah|yes), that'?s right"
    r"|(?:try )?#+[\w-]+(?:\W*$| would| might))",
    re.I,
)
_GRATITUDE = re.compile(r"\b(?:thanks?(?: you)?|thx)\W*$", re.IGNORECASE)
_THANKS = re.compile(
    r"\b(?:thanks?s*|thx|ty|cheers|perfect|solved|fixed it|got it|did (?:it|the trick)"
    r"|(?:that|it|this|both) work(?:s|ed)|works now)\b",
    re.IGNORECASE,
)
_FAILED = re.compile(
    r"\b(?:(?:did|does|do|wo|is|has)(?:n'?t| not) (?:\w+ )?(?:work|help|fix|change)\w*|no luck"
    r"|(?:already|i) (?:tried|did) (?:that|it|this)|tried that"
    r"|still (?:not|no|get|the same|fail|broken)\w*"
    r"|same (?:error|problem|result)|not what i|no,? i mean\w*)\b",
    re.IGNORECASE,
)
_SOLVED_ALONE = re.compile(
    r"\b(?:fixed it|solved(?: it)?|figured (?:it )?out|found (?:it|the (?:fix|answer))|turns out"
    r"|the (?:fix|answer|solution) (?:is|was))\b(?:\W+\w+){4}",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"^\W*(?:actually|update|edit|correction|wait|no,|nope,)|\b(?:no longer|any ?more|out of date"
    r"|outdated|deprecated|(?:that'?s|that is) (?:wrong|not right)|has (?:moved|changed)|is now)\b",
    re.IGNORECASE,
)


def choose(question: Item, later: Sequence[Item]) -> list[Item]:
    """Return the answer as a few messages in order, or nothing if the conversation has none.

    `later` is what followed the question in its conversation. What the asker says did not work
    is dropped, and what they thank for, or what corrects the rest, is kept.
    """
    subject = phrasing.read(question.own_text).words.keys()
    offered: list[Item] = []
    doubtful: list[Item] = []  # Guesses and afterthoughts, which only thanks make answers.
    has_reacted = is_closed = False
    for item in (each for each in later if each.role == Role.USER):
        text = addressing.strip_address(item.own_text[:READ_CHARS].replace("’", "'"))
        if not addressing.is_by_same(item, question):
            is_first = not (has_reacted or is_closed)
            if _is_answer(text) and (is_first or (offered and _CORRECTION.search(text))):
                offered.append(item)
            elif not is_closed and (_is_answer(text) or (is_question(text) and not offered)):
                doubtful = [item]
            continue
        if _FAILED.search(text):
            offered, has_reacted, is_closed = [], False, False
        elif is_closed:
            continue
        elif _SOLVED_ALONE.search(text):
            offered, is_closed = [*offered[-1:], item], True
        elif _THANKS.search(text) and (offered or doubtful):
            offered, is_closed = [*offered, *doubtful], True
        elif is_question(text) and _changes_subject(text, subject):
            is_closed = True  # What follows answers something else.
        else:
            has_reacted = bool(offered)
        doubtful = []
    if len(offered) > MOST_QUOTED:
        return [*offered[: MOST_QUOTED - 1], offered[-1]]
    return offered


def is_thanks(text: str) -> bool:
    return bool(_THANKS.search(text[:READ_CHARS]))


def _changes_subject(text: str, subject: Set[bytes]) -> bool:
    words = phrasing.read(text).words
    return len(words) > 1 and 4 * len(subject & words.keys()) < len(words)


def _is_fragment(text: str) -> bool:
    """Tell whether it only mends an earlier message, as "actually the first" does."""
    return bool(_CORRECTION.match(text)) and not find_uncommon_terms(text)


def _is_answer(text: str) -> bool:
    first = _SENTENCE_END.split(text)[0]
    if _CHATTER.fullmatch(text[:80]) or _EMPTY.search(first) or _THANKS.match(text):
        return False
    if (
        _ASIDE.match(text)
        or _is_fragment(text)
        or _OWN_PROBLEM.match(text)
        or _GRATITUDE.search(text)
    ):
        return False
    return not is_question(first) or bool(_SUGGESTION.search(text))
