"""Checking a fact that the model proposes against what was really said."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from memory.formats.items import Item
from memory.formats.secrets import REDACTED
from memory.index.terms import extract_terms, fold
from memory.learning import speech
from memory.search.everyday import EVERYDAY, find_uncommon_terms
from memory.search.query import extract_keywords

PERSONAL = (
    *("personal_details", "preferences", "goals", "activities", "habits", "experiences"),
    *("relationships", "work", "opinions", "knowledge"),
)
COLLECTIVE = ("decisions", "conventions")  # Only channels have these.
MAX_CHARS = 400

_RELATIONS = frozenset(
    extract_terms("""mother mum mom father dad parent sister brother wife husband partner girlfriend
    boyfriend son daughter kid child friend colleague coworker boss manager neighbour neighbor aunt
    uncle cousin grandmother grandma grandfather grandpa roommate dog cat""")
)
_OTHERS = frozenset(extract_terms("he she they"))
# A person has one of each of these at a time, so two facts that share one may compete.
_SINGULAR = frozenset(
    extract_terms("work job live home name call old favourite favorite prefer use plan")
)
_CHANGE = re.compile(
    r"\b(?:now|moved|moving|switched|changed|instead|anymore|no longer|actually|correction|left"
    r"|quit|joined|new|these days|used to|postponed)\b"
)


class Statement(NamedTuple):
    """Where a quote was found."""

    message: Item
    sentence: str  # All of the sentences that the quote touches.
    quote: str  # As the message has it.


@dataclass(frozen=True)
class Claim:
    message: Item
    sentence: str
    quote: str  # As the message has it.
    text: str
    category: str
    importance: int


def get_categories(personal: bool) -> tuple[str, ...]:
    return PERSONAL if personal else PERSONAL + COLLECTIVE


def locate(proposal: Mapping[str, Any], messages: Sequence[Item]) -> Statement | None:
    """Return where someone said the proposal's quote, in their own voice."""
    quote = proposal.get("quote")
    if not (isinstance(quote, str) and len(quote) <= 2 * MAX_CHARS):
        return None
    named = get_by_number(messages, proposal.get("message"))
    return _locate(quote, [named] if named else []) or _locate(quote, messages)


def read_category(proposal: Mapping[str, Any], personal: bool) -> str:
    category = re.sub(r"\W+", "_", str(proposal.get("category")).strip().lower())
    return category if category in get_categories(personal) else "knowledge"


def check(proposal: Mapping[str, Any], said: Statement) -> Claim | None:
    """Return the claim if the statement bears it out, and is of the speaker or of their work."""
    (message, sentence, exact), text = said, proposal.get("fact")
    category = read_category(proposal, message.space.is_personal)
    if not isinstance(text, str) or REDACTED in sentence:
        return None
    if speech.is_about_someone_else(sentence) and not speech.is_about_work(sentence):
        return None
    wording = _choose_wording(" ".join(text.split()), sentence, message.author)
    if not wording or len(wording) > MAX_CHARS:
        return None
    return Claim(message, sentence, exact, wording, category, read_importance(proposal))


def get_by_number(items: Sequence[Item], number: object) -> Item | None:
    """Return the item that a model means. Models count from 1, and may write "F2" for 2."""
    digits = re.fullmatch(r"[A-Za-z#]?([0-9]{1,3})", str(number).strip())
    return items[int(digits[1]) - 1] if digits and 0 < int(digits[1]) <= len(items) else None


def read_importance(proposal: Mapping[str, Any]) -> int:
    given = proposal.get("importance")
    return round(given) if isinstance(given, int | float) and 1 <= given <= 5 else 3


def extract_subject_terms(text: str, author: str) -> set[bytes]:
    """Return the terms that a fact is about, whoever it names as its subject."""
    denial = {
        term for term in extract_keywords(text) if speech.is_negated(term.decode(errors="ignore"))
    }
    return (
        set(extract_keywords(text)) - set(extract_terms(f"{author} user longer anymore")) - denial
    )


def repeats(text: str, old: Item, author: str, *, model_agrees: bool) -> bool:
    new, known = extract_subject_terms(text, author), extract_subject_terms(old.text, old.author)
    if speech.is_negated(text) != speech.is_negated(old.text):
        return False
    return new == known or (model_agrees and bool(new & known) and new - known <= EVERYDAY)


def denies(text: str, old: Item, author: str) -> bool:
    """Return whether the text is the old fact with a "not" more or less.

    Similarity alone would call that a repeat.
    """
    if speech.is_negated(text) == speech.is_negated(old.text):
        return False
    # Keywords leave pronouns out, but "he is not allergic" says nothing against "I am".
    others = _OTHERS.intersection(extract_terms(text)) == _OTHERS.intersection(
        extract_terms(old.text)
    )
    return others and extract_subject_terms(text, author) == extract_subject_terms(
        old.text, old.author
    )


def has_same_subject(claim: Claim, old: Item, old_category: str) -> bool:
    """Return whether to believe a model that says the claim replaces the old fact."""
    new, known = (
        extract_subject_terms(claim.text, claim.message.author),
        extract_subject_terms(old.text, old.author),
    )
    if new & _RELATIONS != known & _RELATIONS:
        return False
    changed = bool(_CHANGE.search(fold(claim.sentence)))
    if (new & known) - EVERYDAY - _RELATIONS or new & known & _SINGULAR:
        return True
    # "I've moved to Globex" shares no word with "works at Acme".
    comparable = old_category == claim.category or old_category not in get_categories(False)
    return changed and comparable and bool(known & _SINGULAR)


def _locate(quote: str, messages: Sequence[Item]) -> Statement | None:
    """Return the message, the statement and the words as written. Case and spacing may differ."""
    words = re.findall(r"\w+", quote)
    if len("".join(words)) < 4 or len(extract_terms(quote)) < 2:
        return None
    edge = r"\b" if quote.isascii() else ""
    pattern = re.compile(edge + r"\W{1,4}".join(map(re.escape, words)) + edge, re.IGNORECASE)
    for message in messages:
        own = speech.extract_assertions(message.own_text)
        for statement in [*own, *map(" ".join, pairwise(own))]:
            if (match := pattern.search(statement)) and match[0] in message.text:
                return Statement(message, statement, match[0])
    return None


def _choose_wording(text: str, sentence: str, author: str) -> str:
    """Return the model's words if they add nothing, the speaker's if a little, or else ""."""
    claimed, said = extract_subject_terms(text, author), set(extract_terms(sentence))
    supported = claimed & said
    if not supported or 2 * len(supported) < len(claimed - EVERYDAY):
        return ""
    added = claimed - said
    faithful = (
        not added & find_uncommon_terms(text)
        and len(added) <= 2
        and speech.is_negated(text) == speech.is_negated(sentence)
        and said & _RELATIONS <= claimed  # "My sister is a surgeon" is not "Ann is a surgeon".
    )
    return text if faithful else sentence
