"""Telling a request to read through some messages from other talk, and finding its parts."""

import re
from collections.abc import Collection
from typing import NamedTuple

from memory.index.terms import WORD, extract_terms
from memory.search.asking import is_question
from memory.search.query import STOP_WORDS

_SUMMARY = (
    r"summari[sz]e|(?:summary|digest|overview|rundown|highlights) (?:of|for|from)|recap|tl;?dr"
    r"|catch me up|fill me in|update me|bring me up to (?:speed|date)"
)
_OVERVIEW = re.compile(
    rf"\b(?:(?P<summary>{_SUMMARY})"
    r"|what (?:did|have) I miss|anything (?:new|important|interesting|happen|I should know)"
    r"|(?P<present>what(?:['’]?s| is) (?:happening|going on))"
    r"|what(?:['’]?s| is| was| has| have)?(?: been)? (?:happen(?:ed|ing)|changed|new|going on"
    r"|went on|said|discussed|decided|agreed)"
    r"|what (?:did|have|were|are|has) (?:we|people|they|everyone|the team|I)(?: been)?"
    r" (?:discuss|talk|decid|agree|say|said|chat))\w*",
    re.IGNORECASE,
)
_NAME = r"@?([^\W\d][\w.'’-]*(?: [^\W\d]+)??)"
_BY_PERSON = re.compile(
    rf"\b(?:what (?:did|has|have|was) {_NAME}(?: been)?"
    r" (?:say|said|writ|wrote|post|mention|tell|told|think|ask|suggest|work(?:ing|ed)? on|up to)"
    rf"|(?:did|has) {_NAME} (?:say|said|post|mention|writ)\w* anything"
    rf"|summari[sz]e (?:what )?{_NAME}(?:['’]s messages| said| wrote))\w*",
    re.IGNORECASE,
)
# What may stand between the start of a clause and a request: "Rosemary please post a quick…".
_LEAD = (
    r"hey|hi|ok|okay|so|and|now|then|also|please|pls|just|quick(?:ly)?|short|brief(?:ly)?|an?|the"
    r"|(?:can|could) you|(?:i|we) (?:need|want|would like)|i['’]d like|you|to|me|us"
    r"|write|post|make|create|generate|prepare|send|share|get|do|help"
)
_PASTED = re.compile(r" (?:this|these|it|the following)(?: \w+)? ?[:\n]", re.IGNORECASE)
_COMING_DAY = re.compile(r"\b(?:on|this) (?:\w+day\b|the \d|\d|\w+ \d)", re.IGNORECASE)
_CHANNEL_LEAD = r"(?:^\W*|\b(?:in|on|of|for|from|and|summari[sz]e|recap) )"
# Not the "#12" of a ticket, nor the "#ff0000" of "the #ff0000 debate".
_ANY_CHANNEL = re.compile(rf"{_CHANNEL_LEAD}#(?!\d+\b(?!-))\w|#\w[\w.-]* channel", re.IGNORECASE)
_FILLER = STOP_WORDS.union(
    extract_terms("""
    after anything away back before between channel chat conversation discussion during else
    entire ever everything far gone important interesting last lately message new now off onward
    onwards out over past please pls recent recently regarding since thanks thing through till
    time until while whole""")
)


class Request(NamedTuple):
    person: str  # Whose words are asked for, if anyone's.
    is_overview: bool  # It is a request even if there is no such person.
    is_summary: bool
    before: str  # The words on each side of those that ask.
    after: str


def parse(text: str, own_name: str) -> Request | None:
    """Return the request that the text makes of the assistant of that name, if it makes one."""
    person, overview = _BY_PERSON.search(text), _OVERVIEW.search(text)
    if not (match := person or overview):
        return None
    before, after = text[: match.start()], text[match.end() :]
    opening = rf"(?:^|[,.;:!?\n–—-])\W*(?:(?:{_LEAD}|{re.escape(own_name)})\W+){{0,8}}$"
    if not (is_question(text) or re.search(opening, before, re.IGNORECASE)) or _PASTED.match(after):
        return None
    if overview and overview["present"] and _COMING_DAY.search(after):
        return None
    name = next(filter(None, person.groups())) if person else ""
    return Request(name, bool(overview), bool(overview and overview["summary"]), before, after)


def take_channels(words: str, names: Collection[str]) -> tuple[set[str], str]:
    """Return which of the #names the words have, and the other words."""
    found, folded = set(), words.casefold()
    for name in sorted(names, key=len, reverse=True):
        if name.startswith("#") and name[1:].casefold() in folded:
            bare = re.escape(name[1:])
            forms = rf"(?<![\w/&])#{bare}|\bthe {bare} channel|^ {bare}(?= (?:this|last|since)\b)"
            words, count = re.subn(rf"(?:{forms})(?![\w-]|\.\w)", " ", words, flags=re.IGNORECASE)
            found |= {name} if count else set()
    return found, words


def names_channel(words: str) -> bool:
    return bool(_ANY_CHANNEL.search(words))


def find_topic(words: str, time: str) -> str:
    """Return those of the words that say more than where and when."""
    spent = _FILLER.union(extract_terms(f"{time} few several"))
    return " ".join(w for w in WORD.findall(words) if not spent.issuperset(extract_terms(w)))
