"""What a channel's moderators see of its questions, and of the feedback on the bot's answers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from django.db.models import QuerySet
from django.utils import timezone

from bot.access.audience import Reach
from bot.actions import feedback, recall
from bot.core import services
from bot.core.markup import format_count
from bot.events import Source
from bot.models import Channel, HeardQuestion
from memory import Item, Space
from memory.formats.items import Citation
from memory.search.repeats import finding
from memory.spaces import lookup

DAYS = feedback.KEPT.days
SHOWN = 5
MOST_READ = 2000  # The latest questions, among which the common ones are looked for.
MOST_CHECKED = 30  # Groups of them, each of which takes some reading of conversations.
CHECKED_ASKINGS = 5  # The latest of a group.


@dataclass(frozen=True)
class Report:
    summary: Sequence[str]  # Sentences.
    unanswered: Sequence[tuple[Source, int]]  # The latest asking, and how many there were.
    unhelpful: Sequence[Source]  # Questions whose answers were marked so, the latest first.


def build(channel: Channel, reach: Reach) -> Report:
    """Report on a channel. The caller has checked that the reader moderates it."""
    since = timezone.now() - feedback.KEPT
    heard, marks = channel.questions.filter(at__gt=since), channel.feedback.filter(at__gt=since)
    counts = Counter(
        (bool(answer), helpful) for answer, helpful in marks.values_list("answer", "helpful")
    )
    summary = [
        f"In the last {DAYS} days, {heard.exclude(reply='').count():,} of "
        f"{format_count(heard.count(), 'question')} got an automatic answer.",
        *(
            f"Feedback on {kind}: {counts[automatic, True]:,} helpful, "
            f"{counts[automatic, False]:,} unhelpful."
            for kind, automatic in [
                ("automatic answers", True),
                ("answers that were asked for", False),
            ]
        ),
    ]
    failed = marks.filter(helpful=False).order_by("-at").values_list("question", flat=True)
    unhelpful = _read(reach, channel.space, failed[: 4 * SHOWN])[:SHOWN]
    groups = (_read(reach, channel.space, ids) for ids in _group(heard)[:MOST_CHECKED])
    common = (
        group for group in groups if len(group) > 1 and not _has_answer(channel, reach, group)
    )
    return Report(
        summary,
        [
            (recall.make_sources(group[-1:], reach)[0], len(group))
            for group in islice(common, SHOWN)
        ],
        recall.make_sources(unhelpful, reach),
    )


def _group(heard: QuerySet[HeardQuestion]) -> list[list[str]]:
    """Return the askings of each question that came more than once, the commonest first."""
    groups: dict[str, list[str]] = {}
    latest = heard.exclude(earlier=[]).order_by("-at").values_list("item", "earlier")[:MOST_READ]
    for item, earlier in reversed(list(latest)):
        group = next((groups[key] for key in earlier if key in groups), [])
        for key in [*earlier, item]:
            if key not in groups:
                groups[key] = group
                group.append(key)
    return sorted({id(each): each for each in groups.values()}.values(), key=len, reverse=True)


def _has_answer(channel: Channel, reach: Reach, askings: Sequence[Item]) -> bool:
    """Tell whether a person or the bot has given any of them an answer that still stands."""
    ids, catalog = [each.id for each in askings], services.get_catalog()
    failed = channel.feedback.filter(helpful=False).values("reply")
    if channel.questions.filter(item__in=ids).exclude(reply="").exclude(reply__in=failed).exists():
        return True
    answers = (finding.read_answer(catalog, reach.spaces, e) for e in askings[-CHECKED_ASKINGS:])
    return any(answer and not feedback.is_rejected(answer) for answer in answers)


def _read(reach: Reach, space: Space, ids: Iterable[str]) -> list[Item]:
    """Return those that are still stored."""
    cited = (Citation(space, id) for id in dict.fromkeys(ids))
    return lookup.read_cited(services.get_catalog(), reach.spaces, cited)
