"""Warnings about a page of workflows, commands or snippets, as it is saved or being written."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Q

from bot.access.audience import Reach
from bot.assistant.scheduled import store
from bot.assistant.scheduled.payloads import ReminderPayload
from bot.assistant.workflows import calls, plans
from bot.assistant.workflows.plans import Workflow
from bot.errors import Refused
from bot.models import Identity, ScheduledItem, ScheduledKind
from memory import Item, Space
from memory.errors import NotFound
from memory.formats import contents, prose
from memory.spaces import pages

SHOWN = 5  # Of each kind of warning.


def list_warnings(
    identity: Identity, reach: Reach, space: Space, page: str, text: str
) -> list[str]:
    """Say what in the text would not be found, and which schedules it would break."""
    text = text[: pages.MAX_PAGE_CHARS]
    where, lines = pages.locate(space, page), text.split("\n")
    spans = list(prose.read_sections(where, text))
    written, what = [Workflow(span.item) for span in spans], page.removesuffix("s")
    warnings = [
        f"“{lines[n - 1].strip()[:80]}” begins no {what}. Begin each with ##, a space and a name."
        for n in prose.find_strays(text)[:SHOWN]
    ]
    # The lines under a stray heading are unread too, and are the same mistake.
    if not warnings and (unread := contents.find_unread_lines(where, text, spans)):
        warnings.append(
            f"{contents.format_lines(unread)} will not be read: a {what} begins with ## and a name."
        )
    names = Counter(each.name.casefold() for each in written)
    warnings += [
        f"Several are named “{name[:80]}”. In a chat, that name means the first."
        for name, count in names.most_common(SHOWN)
        if count > 1
    ]
    for item in _list_schedules(identity, reach, space):
        saved = plans.list_saved(calls.list_homes(item, reach))
        others = [each for each in saved if (each.item.space, each.page) != (space, page)]
        if _can_run(item, saved) and not _can_run(item, [*written, *others]):
            warnings.append(
                f"“{item.text[:80]}” is scheduled, and could no longer run. Keep its name and its "
                "parameters, or cancel it on the Agenda and schedule it again."
            )
    return warnings


def find_broken(identity: Identity, reach: Reach) -> set[str]:
    """Return the ids of their schedules that can't run as the workflows now stand."""
    return {
        item.id
        for item in _list_schedules(identity, reach, identity.space)
        if not _can_run(item, plans.list_saved(calls.list_homes(item, reach)))
    }


def _list_schedules(identity: Identity, reach: Reach, space: Space) -> Iterator[Item]:
    """Yield the calls that they have scheduled, and anyone's that post in the space."""
    found = ScheduledItem.objects.filter(
        Q(identity__person=identity.person_id) | Q(space=space.path), kind=ScheduledKind.REMINDER
    )
    for scheduled, (item, *_) in store.filter_visible(found, reach):
        if ReminderPayload.read(scheduled).runs:
            yield item


def _can_run(item: Item, saved: list[Workflow]) -> bool:
    try:
        calls.read_scheduled(item, saved)
    except (NotFound, Refused):
        return False
    return True
