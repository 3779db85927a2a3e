"""Which of the messages after a question answer it. The cues are English."""

import re
from collections.abc import Sequence, Set

from memory.formats.items import Item
from memory.kinds import Role
from memory.search.asking import SENTENCE_END, is_question
from memory.search.everyday import find_uncommon_terms
from memory.search.repeats import addressing, phrasing

MOST_QUOTED = 3
READ_CHARS = 400

_EMPTY = re.compile(
    r"\b(?:(?:do ?n[o']?t|dont) (?:really )?(?:know|understand|follow|remember)"
    r"|no (?:idea|clue)"
    r"|not (?:really |quite )?sure|dunno|idk"
    r"|good (?:question|luck)|me (?:too|neither)"
    r"|same (?:here|problem|issue|question|thing|error)|(?:also|too) (?:like|want|need) to know"
    r"|(?:wondering|seeing|getting|having) (?:the same|this too|that too)"
    r"|(?:let me|lemme|i'?ll|i will|will) (?:check|look|see|ask|find|get back|take a look)"
    r"|give me a|i think so|looking into|(?:one|a|1) (?:sec|second|moment|minute)"
    r"|(?:ask|join|post|try)(?: \w+){0,3} #+[a-z][\w-]*"
    r"|hang on|hold on|google|(?:might|may|would|should|will|probably) knows?\W*$|any ideas?"
    r"|(?:need|have|get|hit|like to know) (?:this|that|it)(?: \w+)? (?:too|as well)"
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
    r"\W*(?:(?<=\+)1\b|cc\b|oops|whoops"
    r"|sorry, (?!no\b|you\b|it|th)|(?:see|as) above|(?:yeah|yes), that'?s right"
    r"|(?:try )?#+[\w-]+(?:\W*$| would| might))",
    re.I,
)
_GRATITUDE = re.compile(r"\b(?:thanks?(?: you)?|thx)\W*$", re.IGNORECASE)
_WORKED = re.compile(
    r"\b(?:perfect|solved|fixed it|got it|did (?:it|the trick)"
    r"|(?:that|it|this|both) work(?:s|ed)|works now)\b",
    re.IGNORECASE,
)
_THANKS = re.compile(rf"\b(?:thanks?s*|thx|ty|cheers)\b|{_WORKED.pattern}", re.IGNORECASE)
_POLITE = re.compile(
    r"\b(?:thanks?(?: you)?|thx|ty|cheers)\b(?:[^.!?]{0,30}\b(?:anyways?|though|for trying)\b"
    r"|\W+(?:\w+\W+){0,3}(?:but|however|unfortunately)\b)",
    re.IGNORECASE,
)
_OBJECTION = re.compile(
    r"\b(?:but|however|though|anyways?|no|nope|not|never|cannot|already|still|wrong"
    r"|fails|failed|broken|dead|gone|404|denied|nothing)\b"
    r"|n't\b|\b(?:do|does|did|is|ca|wo)nt\b",
    re.IGNORECASE,
)
_ANSWERING = re.compile(
    r"^\W*(?:(?:just|first|please) )?(?:yes|yeah|yep|no|nope|it'?s|it is|that'?s|they'?re|there'?s"
    r"|in|at|on|under|via|with|from|every|because|use|run|try|open|go to|see|check|set|add|click"
    r"|ask|install|edit|type|put|look|read|restart|file|submit|email|fill)\b"
    r"|\byou(?:'ll)? (?:can|could|need|have to|should|must|want|just)\b|`|https?://"
    r"|\b(?:i|we)(?:'d| would| just| usually| always)? (?:use|think|believe|recommend|suggest)\b"
    r"|^\w+ (?:does|is|did)\W*$",
    re.IGNORECASE,
)
# About its speaker, or only calling someone in.
_REMARK = re.compile(
    r"\b(?:i|i'?m|ive|me|my|ugh|oof|argh|sigh|lol|ha(?:ha)+|following)\b|^(?:\W*@\w+)+\W*$",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\d|\w[./]\w")  # A number, a path or an address.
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
    is dropped, and what they thank for, or what corrects the rest, is kept. Where they went on
    asking or objecting and never thanked, there is no telling which reply was the answer.
    """
    subject = phrasing.read(question.own_text).words.keys()
    offered: list[Item] = []
    doubtful: list[Item] = []  # Guesses, remarks and afterthoughts, which only thanks make answers.
    has_reacted = is_closed = is_unsettled = False
    for item in (each for each in later if each.role == Role.USER):
        text = addressing.strip_address(item.own_text[:READ_CHARS].replace("’", "'"))
        if not addressing.is_by_same(item, question):
            is_first = not (has_reacted or is_closed)
            is_wanted = is_first or (offered and _CORRECTION.search(text))
            if is_wanted and _is_answer(text) and (offered or _is_plain(text, subject)):
                offered.append(item)
            elif not is_closed and (_is_answer(text) or (is_question(text) and not offered)):
                doubtful = [item]
            continue
        if _FAILED.search(text):
            offered, has_reacted, is_closed, is_unsettled = [], False, False, False
        elif is_closed:
            continue
        elif _SOLVED_ALONE.search(text):
            offered, is_closed, is_unsettled = [*offered[-1:], item], True, False
        elif is_thanks(text) and (offered or doubtful):
            offered, is_closed = [*offered, *doubtful], True
            # After pressing on and getting nothing more, thanks are only good manners.
            is_unsettled &= not (doubtful or _WORKED.search(text))
        else:
            has_reacted = bool(offered)
            is_unsettled |= has_reacted and _presses_on(text)
            # What follows a new subject answers something else.
            is_closed = is_question(text) and _changes_subject(text, subject)
        doubtful = []
    if is_unsettled:
        return []
    if len(offered) > MOST_QUOTED:
        return [*offered[: MOST_QUOTED - 1], offered[-1]]
    return offered


def is_thanks(text: str) -> bool:
    """Tell whether it thanks or confirms, and is not only polite about a reply that missed."""
    return bool(_THANKS.search(text[:READ_CHARS])) and not _POLITE.search(text[:READ_CHARS])


def is_worded_as_answer(text: str) -> bool:
    """Tell whether it instructs, or opens as answers do, unlike a passing remark."""
    return bool(_ANSWERING.search(text[:READ_CHARS].replace("’", "'")))


def _is_plain(text: str, subject: Set[bytes]) -> bool:
    """Tell whether a reply is an answer on its face, and needs no thanks to show it."""
    if is_worded_as_answer(text):
        return True
    if _REMARK.search(SENTENCE_END.split(text)[0]):
        return False
    is_specific = bool(find_uncommon_terms(text) or _FIGURE.search(text))
    return is_specific or not subject.isdisjoint(phrasing.read(text).words)


def _presses_on(text: str) -> bool:
    """Tell whether the asker meets a reply with a question or an objection."""
    return is_question(text) or bool(_OBJECTION.search(text))


def _changes_subject(text: str, subject: Set[bytes]) -> bool:
    words = phrasing.read(text).words
    return len(words) > 1 and 4 * len(subject & words.keys()) < len(words)


def _is_fragment(text: str) -> bool:
    """Tell whether it only mends an earlier message, as "actually the first" does."""
    return bool(_CORRECTION.match(text)) and not find_uncommon_terms(text)


def _is_answer(text: str) -> bool:
    first = SENTENCE_END.split(text)[0]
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
