"""What was said in a period, in a place or by a person, in the order that it deserves room."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.search import browsing, conversations, filters, ranking
from memory.search.query import Hit, Query

SCANNED = 2000  # The latest messages of a period.
ON_TOPIC = 30
FOLLOWED, REPLIES = 5, 6  # Matches by anyone, and how far after each a person's reply may be.
DECISION = re.compile(
    r"\b(?:decided|decision|agreed|approved|settled on|signed off|confirmed|cancell?ed|postponed"
    r"|rescheduled|(?:moved|moving|pushed) (?:\w+ ){0,3}to|go(?:ing)? with|let['’]s|deadline"
    r"|we(?:['’]ll| will|['’]re going to| are going to)|from now on)\b",
    re.IGNORECASE,
)


def list_messages(
    catalog: Catalog, readable: Collection[Space], period: Query, limit: int = SCANNED
) -> list[Item]:
    """Return the latest that people said within the query's filters, oldest first."""
    query = replace(period, text="", limit=limit, kinds=[ItemKind.MESSAGE])
    return browsing.list_matching(catalog, readable, query)


def is_by_person(period: Query) -> bool:
    return bool(period.author) or period.own


def drop_person(period: Query) -> Query:
    return replace(period, author="", own=False)


def rank(catalog: Catalog, readable: Collection[Space], period: Query) -> list[Item]:
    """Return the period's messages: those on the query's topic first, and then the weightiest."""
    found = [hit.item for hit in search(catalog, readable, period)]
    return [*found, *_sort_by_weight(list_messages(catalog, readable, period))]


def search(catalog: Catalog, readable: Collection[Space], period: Query) -> list[Hit]:
    """Return the period's messages on its topic, and a person's replies to those of others."""
    query = replace(period, limit=ON_TOPIC, kinds=[ItemKind.MESSAGE])
    found = [hit for hit in ranking.search(catalog, readable, query) if hit.relevant]
    if not is_by_person(period):
        return found
    for hit in ranking.search(catalog, readable, replace(drop_person(query), limit=FOLLOWED)):
        if hit.relevant and hit.item in (said := conversations.read(catalog, readable, hit.item)):
            later = said[said.index(hit.item) + 1 :][:REPLIES]
            found += [replace(hit, item=item) for item in filters.narrow(later, period)]
    return found


def _sort_by_weight(messages: Sequence[Item]) -> list[Item]:
    """Put decisions first, and how the longer conversations began and ended."""
    sessions = defaultdict(list)
    for message in messages:
        sessions[message.space, message.session].append(message)
    weights = {}
    for said in sessions.values():
        for position, message in enumerate(said):
            weight = min(len(message.text), 200) / 200
            if DECISION.search(message.text[:2000]):
                weight += 2
            if position in {0, len(said) - 1}:
                weight += 0.5 + min(len(said), 10) / 10
            weights[message] = weight
    return sorted(messages, key=weights.__getitem__)[::-1]  # In a tie, the later one.
