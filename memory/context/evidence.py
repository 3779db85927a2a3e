"""How far a text's wording shows that it was taken from a record."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from memory.index.terms import UNSPACED, extract_terms, get_word_terms, split_words
from memory.search.common import load_common
from memory.search.everyday import EVERYDAY
from memory.search.query import STOP_WORDS

SCANNED_CHARS = 20_000
RARE = 1.0  # The weight of a word that two texts are unlikely to share by chance.
COMMON = 0.4
PAIR = 0.35  # More for two shared words that stand together in both.

_NUMBERS = {
    term: str(number).encode()
    for names in (
        "two three four five six seven eight nine ten eleven twelve",
        "second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    )
    for number, term in enumerate(extract_terms(names), 2)
}
_DAYS = dict(
    zip(
        extract_terms("mon tue tues wed thu thur thurs fri"),
        extract_terms("monday tuesday tuesday wednesday thursday thursday thursday friday"),
        strict=True,
    )
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_WITH_UNIT = re.compile(rb"(\d+)(?:st|nd|rd|th|[ap]m|k|h|m|s|x|gb|mb|kg|km|ms|min|ml|g)")
LIST_NUMBER = re.compile(r"^[ \t]*(?:step )?\d{1,2}[.):]\s", re.MULTILINE | re.IGNORECASE)
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z][\w'’-]+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True)
class Wording:
    weights: dict[bytes, float]  # Of each term but the stop words.
    pairs: frozenset[tuple[bytes, bytes]]

    @property
    def total(self) -> float:
        return sum(self.weights.values())


def read(text: str) -> Wording:
    text = _THOUSANDS.sub("", text[:SCANNED_CHARS])
    names = set(extract_terms(" ".join(_CAPITALISED.findall(text)))) - EVERYDAY
    found = [_normalise(term) for word in split_words(text) for term in get_word_terms(word)]
    found = [term for term in found if term not in STOP_WORDS]
    weights = {term: RARE if term in names else weigh(term) for term in found}
    return Wording(weights, frozenset(pairwise(found)))


def weigh(term: bytes) -> float:
    """Return how much it says that two texts share the term."""
    if term.isdigit():
        return RARE if len(term) > 2 else 0.6
    if term in EVERYDAY:
        return 0.15
    if term in load_common():
        return COMMON
    letters = term.decode(errors="ignore")
    if _IS_UNSPACED.match(letters):
        return 0.3 if len(letters) > 1 else 0.05
    # Other languages' small words are in no list here.
    return COMMON if len(letters) <= 3 and letters.isalpha() else RARE


def count_holders(records: Iterable[Wording]) -> Counter[bytes]:
    return Counter(term for record in records for term in record.weights)


def measure(
    text: Wording, record: Wording, known: set[bytes], holders: Counter[bytes] | None = None
) -> dict[bytes, float]:
    """Return the weight of each term that both have, but for those `known` from elsewhere.

    A term that many of the records hold says less about each.
    """
    shared = {
        term: min(weight, max(record.weights[term], weigh(term)))
        for term, weight in text.weights.items()
        if term in record.weights and term not in known
    }
    for first, second in text.pairs & record.pairs:
        if (term := second if second in shared else first) in shared:
            shared[term] += PAIR * min(1, 2 * min(weigh(first), weigh(second)))
    if holders:
        return {term: weight * min(1, 2 / holders[term]) for term, weight in shared.items()}
    return shared


def join(parts: Sequence[Wording]) -> Wording:
    weights = {term: weight for part in parts for term, weight in part.weights.items()}
    return Wording(weights, frozenset().union(*(part.pairs for part in parts)))


def _normalise(term: bytes) -> bytes:
    """Make "third", "3rd" and "3" one term."""
    if match := _WITH_UNIT.fullmatch(term):
        return match[1]
    return _NUMBERS.get(term) or _DAYS.get(term, term)
