"""What is asked, and what comes back."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.terms import extract_emoji, extract_terms, get_word_terms, split_words

MAX_QUERY_CHARS = 2000

STOP_WORDS = frozenset(
    extract_terms("""
    a about all also am an and any are as at be been being but by can could did do does
    doing for from had has have he her here him his how i i'd i'll i'm i've if in into is it its
    just me my no not of on or our she should so some than that the their them then there these
    they this those to too up us very was we were what when where which who whom whose why will
    with would you your""")
)


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 10
    kinds: Collection[str] = ()  # Empty for all.
    skip: Collection[str] = ()  # Ids to leave out.
    asker: Collection[str] = ()  # The speaker ids that "I" stands for.
    now: datetime | None = None
    timezone: tzinfo = UTC
    author: str = ""  # Only by this author: a speaker id, a name, or a word of a name.
    spaces: Collection[Space] = ()  # Only from these of the spaces searched. Empty for all.
    since: datetime | None = None  # Inclusive. A time with no zone is in `timezone`.
    until: datetime | None = None  # Exclusive.
    within: "Query | None" = None  # Its filters apply as well.
    replaced: bool = False  # Also in documents that a later version has replaced.
    own: bool = False  # Only by the asker.


@dataclass(frozen=True)
class Hit:
    item: Item
    score: float
    relevant: bool  # Close enough to the question to be worth a place in a prompt.
    reasons: tuple[str, ...] = ()  # What put it there, in plain words, the strongest first.


def extract_keywords(text: str) -> list[bytes]:
    """Return the terms to look up, less stop words unless that is all, as in "The Who"."""
    found = dict.fromkeys(term for word in split_words(text) for term in get_word_terms(word))
    return [term for term in found if term not in STOP_WORDS] or list(found)


def extract_search_terms(text: str) -> list[bytes]:
    """Return the keywords and the emoji."""
    return [*extract_keywords(text), *extract_emoji(text)]
