"""A search's results for someone to read: all that match, set apart from the loosely related."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.actions import recall
from bot.models import Identity
from memory import Hit
from memory.index.terms import extract_terms
from memory.search.query import MAX_QUERY_CHARS, extract_keywords
from memory.search.scoring.relevance import LOOSE, NEARBY
from memory.search.snippets import SCANNED_CHARS

USUAL = 100  # Results to rank at first. Most searches match far fewer.
MOST = 1000


@dataclass(frozen=True)
class Matches:
    close: Sequence[Hit]
    loose: Sequence[Hit]  # Something always ranks first, whatever is asked.
    is_whole: bool = True  # False if more may match than were ranked.


def find_all(identity: Identity, text: str, **filters: Any) -> Matches:
    """Search as `recall.search` does, and rank more if many match."""
    for limit, many in ((USUAL, USUAL // 5), (MOST, MOST // 2)):
        hits = recall.search(identity, text, limit=limit, **filters)
        close, loose = divide(hits, text)
        if len(close) < many:
            return Matches(close, loose)
    return Matches(close, loose, is_whole=False)


def divide(hits: Sequence[Hit], text: str) -> tuple[list[Hit], list[Hit]]:
    """Return the hits that match the text, and the others.

    No prompt needs a memory of "thanks", but someone who searches for the word wants it found.
    """
    wanted = set(extract_keywords(text[:MAX_QUERY_CHARS]))
    close: list[Hit] = []
    loose: list[Hit] = []
    for hit in hits:
        has_reason = hit.relevant and not set(hit.reasons) <= {NEARBY, LOOSE}
        fits = has_reason or set() < wanted <= set(extract_terms(hit.item.text[:SCANNED_CHARS]))
        (close if fits else loose).append(hit)
    return close, loose
