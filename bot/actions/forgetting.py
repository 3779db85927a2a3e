"""Forgetting and correcting."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bot.access import rights
from bot.access.audience import Reach
from bot.actions import live_uses, recall, titles
from bot.core import queue, services
from bot.core.markup import format_count
from bot.models import Identity, ScheduledItem, ScheduledKind
from memory import Item
from memory.documents import library
from memory.index.terms import extract_emoji, extract_terms
from memory.kinds import ItemKind
from memory.search.query import extract_keywords, extract_search_terms
from memory.spaces import lookup
from memory.upkeep import forgetting

MORE = "More match than these. Forget these, and then ask again."


def find_matches(
    identity: Identity, reach: Reach, words: str, limit: int, skip: Sequence[str] = ()
) -> tuple[list[Item], bool]:
    """Return what they could forget that fits a description, and whether there is more."""
    hits = recall.search(identity, words, limit=4 * limit, reach=reach, skip=skip, replaced=True)
    if not (wanted := set(extract_search_terms(words))):
        return [], False
    # No search finds these.
    scheduled = lookup.list_by_kind(services.get_catalog(), reach.home, ItemKind.SCHEDULED)
    own = (item for item in scheduled if rights.is_author(identity, item))
    items = [*(hit.item for hit in hits), *own]
    exact = [i for i in items if wanted <= {*extract_terms(i.text), *extract_emoji(i.text)}]
    close = exact or [hit.item for hit in hits if hit.relevant]
    changeable = [item for item in close if rights.may_change(identity, item)]
    keywords = extract_keywords(words)
    found = ([item for item in changeable if _has_in_order(item, keywords)] or changeable)[:limit]
    cited = {item.citation for item in found}  # What was made from these goes with them.
    return found, any(i not in found and cited.isdisjoint(i.made_from) for i in changeable)


def has_every_word(item: Item, words: str) -> bool:
    """Tell whether it has even the small words, in their order.

    "Not allergic" must not take "I am allergic", nor "Ann owes Bo" take "Bo owes Ann".
    """
    has_emoji = set(extract_emoji(words)) <= set(extract_emoji(item.text))
    return has_emoji and _has_in_order(item, extract_terms(words))


def _has_in_order(item: Item, terms: Sequence[bytes]) -> bool:
    said = iter(extract_terms(item.text))
    return all(term in said for term in terms)


def forget(identity: Identity, reach: Reach, ids: Sequence[str]) -> list[Item]:
    """Forget all of them or none. Return what went, less what the person may not know of."""
    items = [recall.get_item(reach, id) for id in dict.fromkeys(ids)]
    for item in items:
        rights.require_change(identity, item)
    return [item for item in remove(items) if item.audience <= reach.spaces]


def preview(reach: Reach, items: Sequence[Item]) -> list[Item]:
    """Return what else would go with the items, less what the person may not know of."""
    named = {item.citation for item in items}
    going = forgetting.preview(services.get_catalog(), items)
    return [item for item in going if item.citation not in named and item.audience <= reach.spaces]


def count_kinds(items: Sequence[Item]) -> Counter[str]:
    """Count the items by kind, with replies, reminders and runs as kinds of their own."""
    scheduled = ScheduledItem.objects.filter(
        id__in=[item.id for item in items if item.kind == ItemKind.SCHEDULED]
    )
    names = {ScheduledKind.REMINDER: "reminder", ScheduledKind.RUN: "workflow run"}
    counts = Counter(
        names.get(ScheduledKind(kind), "pending item")
        for kind in scheduled.values_list("kind", flat=True)
    )
    others = (item for item in items if item.kind != ItemKind.SCHEDULED)
    return Counter("reply" if item.is_reply else str(item.kind) for item in others) + counts


def format_counts(kinds: Counter[str]) -> str:
    names = {
        "reply": ("reply", "replies"),
        ItemKind.SUMMARY: ("summary", "summaries"),
        ItemKind.DOCUMENT: ("passage", ""),
        ItemKind.SCHEDULED: ("pending item", ""),
    }
    counts = (format_count(count, *names.get(kind, (kind, ""))) for kind, count in kinds.items())
    return ", ".join(counts) or "no memories"


def describe_dependents(going: Sequence[Item]) -> str:
    if not going:
        return "Nothing else that you can see will go."
    return f"This will also go: {format_counts(count_kinds(going))}."


def remove(items: Sequence[Item]) -> list[Item]:
    """Forget the items. The caller has checked the right to."""
    if not items:
        return []
    queue.request_after_forgetting({item.space for item in items})  # First, in case of a crash.
    stubs = [*live_uses.list_twins(items), *(item for item in items if item.is_live)]
    gone = forgetting.forget(services.get_catalog(), [*items, *stubs])
    titles.clear_by_openings(gone)
    live_uses.drop(stubs)
    for space in {item.space for item in gone if item.kind == ItemKind.DOCUMENT}:
        library.tidy(services.get_catalog(), space)
    return gone


def rewrite(item: Item, text: str, details: Mapping[str, object] | None = None) -> None:
    """Replace an item's text. The caller has checked the right to."""
    queue.request_after_forgetting([item.space])
    forgetting.correct(services.get_catalog(), item, text, details)
