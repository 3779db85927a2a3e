"""What became of each platform message, so that its edits are followed."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError
from django.db.models import Q

from bot.core import services, sql
from bot.events import Incoming
from bot.models import Channel, Receipt
from memory import Item, Space
from memory.formats.items import Citation, make_stub
from memory.formats.layout import pick_one_per_tenant
from memory.index.rows import hash_text
from memory.spaces import lookup

ANSWERED_WITHIN = timedelta(days=1)  # An older message is not answered any more.
MOST_RECHECKED = 2000
RECHECKED = timedelta(days=7)  # How far back messages are checked after downtime.
EDIT_MARK = "@"  # A followed edit's receipt is named "MESSAGE@EDIT", and is kept that long.
_WHERE = "WHERE platform = %s AND message = %s"


def find(incoming: Incoming) -> Receipt | None:
    if not incoming.id:
        return None
    return sql.load_first(Receipt, _WHERE, incoming.place.platform, incoming.id)


def note_stored(incoming: Incoming, item: Item) -> None:
    _update(incoming, space=item.space.path, item=item.id)


def note_answer(incoming: Incoming, answer: Item) -> None:
    _update(incoming, answer=answer.id)


def note_posted(incoming: Incoming, posted: Sequence[str]) -> None:
    """Tie the messages that show an answer to it, so that deleting one forgets the answer."""
    if (asked := find(incoming)) and asked.answer:
        fields = {"platform": asked.platform, "space": asked.space, "item": asked.answer}
        for id in posted:
            sql.insert(Receipt(message=id, **fields))


def note_edit(platform: str, message: str, edit: str) -> None:
    """Note that an edit to a handled message was followed. `edit` is the platform's id for it."""
    with suppress(DatabaseError):  # Then it is only followed again.
        if Receipt.objects.filter(platform=platform, message=message).exists():
            Receipt.objects.get_or_create(platform=platform, message=message + EDIT_MARK + edit)


def has_edit(platform: str, message: str, edit: str) -> bool:
    return Receipt.objects.filter(platform=platform, message=message + EDIT_MARK + edit).exists()


def find_item(platform: str, message: str) -> Item | None:
    """Return the item, whatever it drew on: it is for changing, and must not be shown."""
    citation = _find_citation(platform, message)
    items = lookup.read_stored(services.get_catalog(), [citation] if citation else [])
    return items[0] if items else _find_imported(platform, message)


def map_citations(platform: str, messages: Sequence[str]) -> dict[str, Citation]:
    """Return the item that each message became, which may have been forgotten since."""
    found = Receipt.objects.filter(platform=platform, message__in=messages).exclude(item="")
    return {each.message: Citation(Space(each.space), each.item) for each in found}


def list_removable(platform: str, message: str) -> list[Item]:
    """Return the items that go with a message, apart from its files.

    One that no file holds is a stub, by which what was made from it is still found.
    """
    citation = _find_citation(platform, message)
    items = lookup.read_stored(services.get_catalog(), [citation] if citation else [])
    if items:
        return items
    stubs = [make_stub(citation)] if citation else []
    imported = _find_imported(platform, message)
    return [*stubs, imported] if imported else stubs


def _find_citation(platform: str, message: str) -> Citation | None:
    found = Receipt.objects.filter(platform=platform, message=message).exclude(item="").first()
    return Citation(Space(found.space), found.item) if found else None


def _find_imported(platform: str, message: str) -> Item | None:
    """Find an imported or backfilled message by its source id, as it may have no receipt."""
    read = Q(importedchannel__isnull=False) | Q(backfilled=True)
    paths = dict(Channel.objects.filter(read, platform=platform).values_list("pk", "channel"))
    # A Slack channel's folder is named for the id that it had first, as are its older messages.
    channel, _, ts = message.partition(":")
    first_ids = (path.rpartition("/")[2].upper() for path, id in paths.items() if id == channel)
    origins = {hash_text(id) for id in (message, *(f"{first}:{ts}" for first in first_ids))}
    for space in pick_one_per_tenant(map(Space, paths)):
        with services.get_catalog().open_index(space) as index:
            for origin in origins:
                for item in index.read_items(index.table.rows.find("origin", origin)):
                    return item
    return None


def is_late(incoming: Incoming) -> bool:
    return (receipt := find(incoming)) is not None and receipt.late


def _update(incoming: Incoming, **columns: str) -> None:
    if incoming.id:
        changes = ", ".join(f"{column} = %s" for column in columns)
        statement = f"UPDATE bot_receipt SET {changes} {_WHERE}"
        sql.run(statement, *columns.values(), incoming.place.platform, incoming.id)
