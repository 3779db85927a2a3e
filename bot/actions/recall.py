"""Searching what a person may read, and describing what is found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

from bot.access import audience, people
from bot.access.audience import Reach
from bot.core import services
from bot.events import Source
from bot.models import Identity
from memory import Hit, Item, Space
from memory.errors import InvalidInput, NotFound
from memory.formats import contents
from memory.formats.secrets import redact
from memory.kinds import ItemKind
from memory.search import conversations, ranking
from memory.search.query import Query
from memory.spaces import entries, lookup, replies
from memory.spaces.activity import count_messages
from memory.upkeep import echoes

KINDS = tuple(kind for kind in contents.KINDS if kind != ItemKind.SCHEDULED)
KEYWORD_ONLY = "The embedding model isn't available, so I searched by keyword only."
SHORTENED = (
    f"At most {conversations.MAX_ROWS} messages are shown: the opening, the ending and those "
    "around this one. Its session has the rest."
)


@dataclass(frozen=True)
class Conversation:
    around: Item  # The message that it was opened at.
    where: str
    messages: Sequence[Item]
    notes: Sequence[str]


def search(
    identity: Identity,
    text: str,
    *,
    limit: int = 10,
    kinds: Sequence[str] = (),
    reach: Reach | None = None,
    **filters: Any,
) -> list[Hit]:
    """Search what is in reach. The filters are a `Query`'s: author, spaces, since and until."""
    if not text.strip():
        raise InvalidInput("Give a word or a question to search for.")
    query = Query(
        redact(text),  # An embedding service may be sent it.
        limit,
        kinds,
        asker=people.list_speaker_ids(identity),
        timezone=people.get_preferences(identity).timezone,
        **filters,
    )
    return ranking.search(
        services.get_catalog(), (reach or audience.get_private_reach(identity)).spaces, query
    )


def get_item(reach: Reach, id: str) -> Item:
    """Return an item. What is out of reach looks the same as what doesn't exist."""
    if found := lookup.find_by_id(services.get_catalog(), reach.spaces, id):
        return found
    raise NotFound("I have no memory with that id.")


def read_conversation(reach: Reach, id: str) -> Conversation:
    """Return a message's conversation, or the one that a fact or a summary was made from."""
    item = get_item(reach, id)
    origins = [item] if item.kind == ItemKind.MESSAGE else list_sources(reach, item)
    for message in (each for each in origins if each.kind == ItemKind.MESSAGE):
        if said := conversations.read(services.get_catalog(), reach.spaces, message):
            notes = [SHORTENED] if len(said) >= conversations.MAX_ROWS else []
            return Conversation(message, reach.names[message.space], said, notes)
    raise NotFound("That memory comes from no conversation that you can read.")


def get_stats(reach: Reach, only: Space | None = None) -> lookup.Stats:
    return lookup.compute_stats(
        services.get_catalog(), reach.spaces & {only} if only else reach.spaces
    )


def count_activity(reach: Reach, edges: Sequence[datetime]) -> list[int]:
    return count_messages(services.get_catalog(), reach.spaces, edges)


def list_sources(reach: Reach, item: Item) -> list[Item]:
    """Return what the item was made from, or for a reply what it used."""
    catalog, cited = services.get_catalog(), item.sources
    if cited and item.is_reply and not replies.is_attributed(item):
        cited = tuple(each.citation for each in echoes.attribute_stored(catalog, item).sources)
    return lookup.read_cited(catalog, reach.spaces, cited)


def list_shown(reach: Reach, reply: Item) -> list[Item]:
    return lookup.read_cited(services.get_catalog(), reach.spaces, replies.list_shown(reply))


def list_search_notes(reach: Reach | None = None) -> list[str]:
    """Return what a person should know about the search that was just made."""
    embedder = services.get_catalog().embedder
    notes = [KEYWORD_ONLY] if embedder and not embedder.is_ready() else []
    return notes + (reach.notes if reach else [])


def make_sources(items: Iterable[Item], reach: Reach, zone: tzinfo = UTC) -> tuple[Source, ...]:
    return tuple(
        Source(
            found.id,
            found.kind,
            found.text,
            found.author,
            found.at.astimezone(zone) if found.at else None,
            reach.names[found.space],
            found.link,
            found.session,
            found.until,
            entries.describe_doubt(found),
        )
        for found in items
    )


def serialise_hit(hit: Hit, reach: Reach) -> dict[str, Any]:
    found = hit.item
    return {
        "id": found.id,
        "kind": found.kind,
        "text": found.text,
        "author": found.author,
        "at": found.at.isoformat() if found.at else None,
        "where": reach.names[found.space],
        "session": found.session or None,
        "source_id": found.source_id or None,
        "score": round(hit.score, 4),
        "link": found.link or None,
        "until": found.until.isoformat() if found.until else None,
        "doubt": entries.describe_doubt(found) or None,
    }
