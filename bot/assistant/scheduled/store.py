"""A scheduled item is a row that says when and for whom, and a file with its words.

Forgetting removes only the words. A row that has lost them is dropped when it is next read, or once
its owner has been told.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from bot.access.audience import Reach
from bot.assistant.scheduled.payloads import Payload
from bot.core import options, services, sql
from bot.core.leases import Lease
from bot.events import Place
from bot.models import Identity, RunState, ScheduledItem, ScheduledKind
from memory import Item, Space
from memory.errors import Conflict, NotFound
from memory.formats.items import make_id, make_stub
from memory.kinds import ItemKind, Role
from memory.spaces import lookup, scheduled_files

LEASE = Lease(timedelta(seconds=12))
AWAITED = timedelta(minutes=30)
GONE = "Something that this drew on has just been forgotten or changed, so it was dropped."


def build(
    kind: ScheduledKind,
    identity: Identity,
    space: Space,
    place: Place,
    payload: Payload,
    *,
    due: datetime | None,
    once: str = "",
) -> ScheduledItem:
    """Return an unsaved item. Those with the same `once` have one id, so a retry adds nothing."""
    digest = hashlib.blake2b(f"{kind} {once}".encode(errors="replace"), digest_size=8)
    return ScheduledItem(
        id=digest.hexdigest() if once else make_id(),
        kind=kind,
        identity=identity,
        space=space.path,
        platform=place.platform,
        team=place.team,
        channel=place.channel,
        thread=place.thread,
        state=RunState.RUNNING if kind == ScheduledKind.RUN else "",
        due=due,
        data=payload.dump(),
    )


def make_content(
    scheduled: ScheduledItem, text: str, used: Sequence[Item] = (), **fields: Any
) -> Item:
    """Return an item for its file. The owner's own messages don't narrow who may see it."""
    space, speaker = Space(scheduled.space), scheduled.identity_id
    others = (item for item in used if item.speaker != speaker or item.role != Role.USER)
    drew_on = frozenset(fields.pop("drew_on", ())).union(*(item.audience for item in others))
    defaults: dict[str, Any] = {"id": scheduled.id, "sources": tuple(i.citation for i in used)}
    return Item(
        kind=ItemKind.SCHEDULED,
        space=space,
        text=text,
        author=options.get().name,
        at=timezone.now().replace(microsecond=0),
        role=Role.ASSISTANT,
        speaker=speaker,
        drew_on=drew_on - {space},
        **(defaults | fields),
    )


def save(
    scheduled: ScheduledItem, items: Sequence[Item], used: Sequence[Item] = ()
) -> ScheduledItem:
    if not scheduled_files.write(
        services.get_catalog(), get_key(scheduled), lambda _: list(items), used
    ):
        raise Conflict(GONE)
    scheduled.save()
    return scheduled


def get_key(scheduled: ScheduledItem) -> str:
    return Space(scheduled.space) / f"episodic/{scheduled.kind}/{scheduled.id}.md"


def read(scheduled: ScheduledItem) -> list[Item]:
    """Return its file's items, the one with its own id first, or none if that was forgotten."""
    items = scheduled_files.read(services.get_catalog(), get_key(scheduled))
    if items and items[0].id == scheduled.id:
        return items
    if not query_row(scheduled).filter(lost=True).exists():
        remove(scheduled)
    return []


def list_origins(item: Item) -> list[Item]:
    """Return what it was made from, for whatever takes over from it. That may not be shown."""
    found = lookup.read_stored(services.get_catalog(), item.sources)
    live = (stub for stub in map(make_stub, item.sources) if stub.is_live)
    return [*(each for each in found if each.kind != ItemKind.SCHEDULED), *live]


def remove(scheduled: ScheduledItem) -> bool:
    """Remove its file and its row. Return True to the one caller that did."""
    services.get_catalog().files.delete(get_key(scheduled))
    return bool(query_row(scheduled).delete()[0])


def query_row(scheduled: ScheduledItem) -> QuerySet[ScheduledItem]:
    return ScheduledItem.objects.filter(pk=scheduled.pk)


def query_owned(identity: Identity, *kinds: ScheduledKind) -> QuerySet[ScheduledItem]:
    found = ScheduledItem.objects.filter(identity__person=identity.person_id, kind__in=kinds)
    return found.select_related("identity__person")


def filter_visible(
    found: QuerySet[ScheduledItem], reach: Reach
) -> Iterator[tuple[ScheduledItem, list[Item]]]:
    for scheduled in found:
        if (items := read(scheduled)) and items[0].audience <= reach.spaces:
            yield scheduled, items


def get(identity: Identity, kind: ScheduledKind, id: str, missing: str) -> ScheduledItem:
    """Return one of their items. Someone else's looks the same as one that doesn't exist."""
    if id.isalnum() and (found := query_owned(identity, kind).filter(id=id.lower()).first()):
        return found
    raise NotFound(missing)


def await_answer(scheduled: ScheduledItem) -> None:
    query_row(scheduled).update(awaiting=timezone.now() + AWAITED)


def take_awaited(identity: Identity, place: Place) -> ScheduledItem | None:
    """Return what their message here may answer. Only the very next one can."""
    waiting = {"awaiting__gt": timezone.now()}
    # Every message asks, and nearly always nothing waits, so a cheaper question comes first.
    statement = (
        "SELECT 1 FROM bot_errand JOIN bot_identity ON bot_identity.id = identity_id "
        "WHERE person_id = %s AND awaiting > %s"
    )
    if not sql.fetch(statement, identity.person_id, timezone.now()):
        return None
    here = query_owned(identity, ScheduledKind.CONFIRMATION, ScheduledKind.RUN).filter(
        platform=place.platform, channel=place.channel, thread=place.thread
    )
    if found := here.filter(**waiting).order_by("-awaiting").first():
        here.update(awaiting=None)
    return found


def try_claim(scheduled: ScheduledItem) -> bool:
    """Lease the item. Return False if it is held, or has changed since it was read."""
    unchanged = query_row(scheduled).filter(state=scheduled.state, due=scheduled.due)
    return LEASE.claim(unchanged.filter(leased_until__lte=timezone.now()))


def hold(scheduled: ScheduledItem) -> AbstractContextManager[None]:
    return LEASE.hold(query_row(scheduled))
