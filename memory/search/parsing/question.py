"""A query, read in the light of who has spoken in the memory that it searches."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce

import numpy as np

from memory.dates.words import MONTHS
from memory.index.terms import WORD, extract_emoji, fold, get_word_terms, split_words
from memory.index.traits import FIRST_PERSON, SECOND_PERSON
from memory.search.everyday import EVERYDAY
from memory.search.parsing import dates, people
from memory.search.query import MAX_QUERY_CHARS, STOP_WORDS, Query, extract_keywords
from memory.search.scope import Scope

MAX_TERMS = 16
MAX_LOOKUPS = 100  # Of a long message's terms, this many are looked up and the rarest are kept.

# What sort of answer is wanted.
FORMS = {
    "when": r"^(?:when|since when)\b|how long|(?:what|which) (?:year|month|day|date|time)\b",
    "amount": r"how (?:many|much|old|long|often|far|big)\b",
    "name": r"\b(?:where|which|who|whose|names?|called)\b",
    "list": r"^(?:what|which) (?:\w+ ){0,2}\w+s (?:has|have|does|did|do|are)\b"
    r"|^what (?:are|has|have)\b",
    "question": r"^(?:what|when|where|which|who|why|how|is|are|do|does|did|has|have|would)\b|[?？]",
}
_FORMS = {name: re.compile(pattern) for name, pattern in FORMS.items()}
_FRAMING = re.compile(r"(?<=how )(?:many|much)\b")
_DAY = re.compile(r"\d\d?(?:st|nd|rd|th)?")
_SMALL_TALK = """hi hey hello thanks thank thx ty ok okay cool great good nice bye goodbye goodnight
lol haha yes yeah yep nope sure sorry cheers awesome"""
_PLEASANTRIES = frozenset(_SMALL_TALK.split())
_BLAND = EVERYDAY.union(extract_keywords(f"{_SMALL_TALK} discuss chat"))
_OWN_WORDS = {"he": "I", "she": "I", "his": "my", "her": "my", "him": "me"}
_OWN_VERBS = {"does": "do", "has": "have", "is": "am"}
_FILLER = STOP_WORDS.union(extract_keywords("after before during while other"))


@dataclass(frozen=True)
class Question:
    text: str  # To embed. Names have become "I", as their owners would have put it.
    terms: dict[bytes, str]  # Each keyword, and the word that it came from.
    name_terms: list[bytes]
    named: list[set[str]]  # For each person named, their entries in the tables of authors.
    asker: set[str]
    first_person: bool
    second_person: bool
    spans: list[tuple[float, float]]
    forms: dict[str, bool]
    chatty: bool  # No more than a greeting, thanks or the like.
    vague: bool  # It asks with no subject, as in "what did we talk about yesterday?"


def read(query: Query, scopes: Sequence[Scope]) -> Question:
    text = query.text[:MAX_QUERY_CHARS].strip()
    folded = fold(text)
    now = query.now or datetime.now(query.timezone)
    now = now.astimezone(query.timezone) if now.tzinfo else now.replace(tzinfo=query.timezone)
    when = dates.find(folded, now)
    spent = set(split_words(when.named)) - _find_literal_date_words(when, scopes)
    spent.update(_FRAMING.findall(folded))
    terms: dict[bytes, str] = {}
    names: dict[str, list[bytes]] = {}
    named: list[set[str]] = []
    written_words = dict.fromkeys(WORD.findall(text))
    for written in written_words:
        word = fold(written)
        found = [term for term in get_word_terms(word) if term not in _FILLER]
        capital, opening = written[0].isupper(), text.startswith(written)
        if word in spent or not (found or (capital and not opening)):
            continue
        if len(terms) >= MAX_LOOKUPS:
            break
        meant = [people.find_by_name(s, word.removesuffix("'s"), capital, opening) for s in scopes]
        authors = set().union(*(who for who, _ in meant))
        if authors and authors not in named:
            named.append(authors)
        if any(surely for _, surely in meant):
            names[written] = found
        else:
            terms |= {term: _pick_word(term, written, found) for term in found}
    plain = set(map(fold, written_words))
    emoji = extract_emoji(text)[:MAX_TERMS] if plain.isdisjoint(_PLEASANTRIES) else []
    # One that nobody has used is an ornament, unless it is all that is asked for.
    terms |= {e: e.decode() for e in emoji if not plain or any(len(s.find(e)[0]) for s in scopes)}
    if not terms and not when.spans:  # Nothing but names and stop words, so those are meant.
        terms, names = dict.fromkeys(extract_keywords(text), text), {}
    forms = {name: bool(pattern.search(folded)) for name, pattern in _FORMS.items()}
    asks = bool(forms["question"] or plain & {"what", "what's", "whats", "when", "where"})
    bland = _BLAND.issuperset(terms)
    return Question(
        _rewrite_in_first_person(text, names, alone=len(named) == 1) if names else text,
        _keep_rarest(terms, scopes),
        [term for found in names.values() for term in found],
        named,
        set().union(*(people.find_by_speaker(scope, query.asker) for scope in scopes)),
        bool(plain & FIRST_PERSON - {"we", "we're", "we've", "our"}),
        bool(plain & SECOND_PERSON),
        when.spans,
        forms,
        bland and not (asks or when.spans or plain.isdisjoint(_PLEASANTRIES)),
        bland and asks,
    )


def _find_literal_date_words(when: dates.Dates, scopes: Sequence[Scope]) -> set[str]:
    """Return the words of a date that a message has too.

    It may name an appointment, a version such as 3.11.12, or a subject such as Christmas.
    """

    def occur_together(together: Sequence[str]) -> bool:
        terms = [get_word_terms(word)[-1] for word in together]
        return any(len(reduce(np.intersect1d, (s.find(t)[0] for t in terms))) for s in scopes)

    date = split_words(when.named)
    day = [word for word in date if word in MONTHS or _DAY.fullmatch(word)]
    found = {word for word in date if len(get_word_terms(word)) > 3 and occur_together([word])}
    for words in map(split_words, when.doubtful):
        found.update(words if occur_together(words) else ())
    return found.union(day) if len(day) == 2 and occur_together(day) else found


def _pick_word(term: bytes, written: str, siblings: list[bytes]) -> str:
    return written if len(siblings) == 1 else term.decode(errors="ignore") or written


def _rewrite_in_first_person(text: str, names: Collection[str], alone: bool) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[0] in names:
            return "my" if match[0].endswith(("'s", "’s")) else "I"
        return _OWN_WORDS.get(match[0], match[0]) if alone else match[0]

    text = re.sub(r"\bI (?:and )?(I|my)\b", r"\1", WORD.sub(replace, text))
    return re.sub(r"\b(does|has|is)(?= I\b)", lambda verb: _OWN_VERBS[verb[0]], text)


def _keep_rarest(terms: dict[bytes, str], scopes: Sequence[Scope]) -> dict[bytes, str]:
    if len(terms) <= MAX_TERMS:
        return terms
    counts = {term: sum(len(scope.find(term)[0]) for scope in scopes) for term in terms}
    kept = sorted(terms, key=lambda term: (not counts[term], counts[term]))[:MAX_TERMS]
    return {term: terms[term] for term in kept}
