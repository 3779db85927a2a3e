"""What goes into a prompt without being searched for."""

from collections.abc import Collection, Sequence

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.search import strength
from memory.spaces import entries, listings, lookup, sessions

FACTS = 12
WORKING_SET = 3
WORKING_REPLIES = 2


def list_strongest_facts(catalog: Catalog, spaces: Sequence[Space]) -> list[Item]:
    known = [
        fact for space in spaces for fact in listings.list_by_kind(catalog, space, ItemKind.FACT)
    ]
    current = [fact for fact in reversed(catalog.drop_hidden(known)) if not fact.until]
    current = list(filter(entries.is_undoubted, current))
    ranked = zip(strength.measure_all(catalog, current), current, strict=True)
    return [fact for _, fact in sorted(ranked, key=lambda pair: -pair[0].strength)[:FACTS]]


def read_working_set(
    catalog: Catalog, recent: Sequence[Item], readable: Collection[Space]
) -> list[Item]:
    """Return what the last replies recalled, for a follow-up that names none of it."""
    replies = [item for item in recent if item.role == Role.ASSISTANT][-WORKING_REPLIES:]
    cited = dict.fromkeys(source for reply in reversed(replies) for source in reply.sources)
    return lookup.read_cited(catalog, readable, cited)[:WORKING_SET]


def list_session_summaries(catalog: Catalog, space: Space, session: str) -> list[Item]:
    """Return a session's summaries, in the order in which they deserve room."""
    rollup = sessions.read_rollup(catalog, space, session)
    covered = {rollup.citation, *rollup.sources} if rollup else set()
    parts = sessions.list_summaries(catalog, space, session, latest=True)
    latest = [part for part in reversed(parts) if part.citation not in covered]
    return catalog.drop_hidden([*latest[:1], *([rollup] if rollup else []), *latest[1:]])
