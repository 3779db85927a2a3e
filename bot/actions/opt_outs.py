"""The times from which nothing that a person said may be stored, when the past is read."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from bot.access import people
from bot.core import services
from bot.models import Identity
from memory import Space
from memory.spaces.bookkeeping import tombstones

EARLIEST, LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)

Span = tuple[datetime, datetime]


def list_spans(speakers: Collection[str], erased: dict[str, bool]) -> dict[str, list[Span]]:
    """Return for each speaker's id their pause, or their last one, and all before an erasure.

    `erased` keeps who was erased from one call to the next, as that takes a read for each.
    """
    known = Identity.objects.select_related("person").in_bulk(speakers)
    paused = people.list_paused_ids()
    spans: dict[str, list[Span]] = {id: [] for id in speakers}
    for id in speakers:
        identity = known.get(id)
        person = identity.person if identity else None
        if id in paused:
            spans[id].append((EARLIEST, LATEST))
        elif person and person.paused_at and person.resumed_at:
            spans[id].append((person.paused_at, person.resumed_at))
        if id not in erased:
            marks = tombstones.read_marks(services.get_catalog(), Space.person(id))
            erased[id] = any(map(tombstones.is_erasure, marks))
        if erased[id]:
            spans[id].append((EARLIEST, identity.created if identity else LATEST))
    return spans


def is_within(at: datetime, spans: Iterable[Span]) -> bool:
    return any(start <= at <= end for start, end in spans)
