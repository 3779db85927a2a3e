"""Messages that nobody is waiting for, kept until they have been delivered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from bot.access import audience, people
from bot.access.directory import Unreachable
from bot.assistant.context import Answer, AnswerContext, get_audience
from bot.assistant.scheduled import store
from bot.assistant.scheduled.payloads import PostPayload
from bot.assistant.times.time_parser import When
from bot.core import markup, services
from bot.events import LOCAL, Place, Reply
from bot.models import Identity, ScheduledItem, ScheduledKind
from memory import Item, Space
from memory.spaces import lookup

LATE = timedelta(minutes=2)
OUT_OF_REACH = "Something is due for you, but it drew on memory that is now out of reach here."
NOT_SENT = "Your reminder for someone else could not be delivered."
NOT_POSTED = "I couldn't post what you scheduled, so it is on the site. Am I in that channel?"


class Undeliverable(Exception):
    """The platform won't take the post, however often it is asked."""


@dataclass(frozen=True)
class Arrival:
    id: str
    reply: Reply


def enqueue(
    identity: Identity,
    space: Space,
    place: Place,
    answer: Answer,
    once: str = "",
    due: datetime | None = None,
    to: str = "",
) -> None:
    """Queue a post, in place of an undelivered one with the same `once`.

    A reminder gives its id as `once`, and when it was `due`. `to` is someone else's account.
    """
    payload = PostPayload(buttons=answer.buttons, was_due=due, origin=once, to=to)
    sending = None if place.platform == LOCAL else timezone.now()  # The others are fetched.
    post = store.build(ScheduledKind.POST, identity, space, place, payload, due=sending, once=once)
    used = [*answer.sources, *answer.used]
    details = {"shown": len(answer.sources)}
    item = store.make_content(post, answer.text, used, drew_on=answer.drew_on, details=details)
    store.save(post, [item], used)


def report_failure(scheduled: ScheduledItem, call: Item, error: Exception) -> None:
    """Tell the owner, privately, of a workflow that could not run. Name it if they may read it."""
    identity, place = scheduled.identity, Place(scheduled.platform)
    if identity.person.paused:
        return
    reason, readable = markup.escape(str(error)), audience.get_reach(identity, place).spaces
    origins = store.list_origins(call)
    if get_audience([call, *origins]) <= readable:
        said = f"Your workflow “{markup.format_excerpt(call.text, 150)}” could not run. {reason}"
        answer = Answer(said, drew_on=call.audience, used=tuple(origins))
    else:
        answer = Answer(f"{_describe_run(scheduled)} could not run. {reason}")
    enqueue(identity, identity.space, place, answer, scheduled.id)


def report_loss(lost: ScheduledItem) -> None:
    """Tell the owner, privately, of a reminder or run that went with something forgotten."""
    identity = lost.identity
    if lost.kind == ScheduledKind.RUN or lost.due is None:
        what = _describe_run(lost)
    else:
        due = When(lost.due).describe(people.get_preferences(identity).timezone)
        what = f"Your reminder that was due {due}"
    answer = Answer(
        f"{what} is cancelled, because something that it drew on was forgotten or changed. "
        "Set it up again if you still want it."
    )
    enqueue(identity, identity.space, Place(lost.platform), answer, f"lost {lost.id}")
    store.remove(lost)


def is_early(post: ScheduledItem) -> bool:
    """Tell whether its reminder has yet to move on, so that a crash would queue the post again."""
    payload = PostPayload.read(post)
    if payload.was_due is None:
        return False
    return ScheduledItem.objects.filter(id=payload.origin, due=payload.was_due).exists()


def get_account(post: ScheduledItem) -> str:
    return PostPayload.read(post).to or post.identity.account


def leave_on_site(post: ScheduledItem) -> None:
    """Give up on sending it, and tell its owner if it was due for others."""
    payload, owner = PostPayload.read(post), post.identity
    if payload.to or (post.channel and payload.was_due):
        answer = Answer(f"{NOT_SENT if payload.to else NOT_POSTED} (`{payload.origin}`)")
        enqueue(owner, owner.space, Place(post.platform), answer, f"told {payload.origin}")
    if payload.to:
        store.remove(post)
    else:
        store.query_row(post).update(platform=LOCAL, team="", channel="", thread="", due=None)


def make_reply(post: ScheduledItem, item: Item, context: AnswerContext) -> Reply:
    """Return the post as a reply, if the audience, which may have changed, still allows it.

    Raise `Unreachable` if the platform didn't say, since a post is removed once it is sent.
    """
    if not item.audience <= context.reach.spaces:
        if context.reach.unchecked and post.platform != LOCAL:
            raise Unreachable
        return Reply(OUT_OF_REACH)
    shown = item.details.get("shown")
    cited = item.sources[: shown if isinstance(shown, int) else 0]
    answer = Answer(
        item.text,
        tuple(lookup.read_cited(services.get_catalog(), context.reach.spaces, cited)),
        notes=tuple(_describe_lateness(post, context)),
        buttons=tuple(PostPayload.read(post).buttons),
    )
    return context.make_reply(answer)


def list_waiting(identity: Identity) -> Sequence[Arrival]:
    """Return what the site and the terminal have to show, oldest first."""
    posts = list(
        store.query_owned(identity, ScheduledKind.POST).filter(platform=LOCAL).order_by("created")
    )
    if not posts:
        return []
    context = AnswerContext.build(identity, Place(LOCAL))
    read = ((post, store.read(post)) for post in posts)
    return [Arrival(post.id, make_reply(post, items[0], context)) for post, items in read if items]


def dismiss(identity: Identity, id: str) -> bool:
    post = store.query_owned(identity, ScheduledKind.POST).filter(id=id, platform=LOCAL).first()
    return post is not None and store.remove(post)


def _describe_run(scheduled: ScheduledItem) -> str:
    zone = people.get_preferences(scheduled.identity).timezone
    return f"The workflow that you started {When(scheduled.created).describe(zone)}"


def _describe_lateness(post: ScheduledItem, context: AnswerContext) -> list[str]:
    was_due = PostPayload.read(post).was_due
    if not was_due or timezone.now() - was_due < LATE:
        return []
    was = f"It was due {When(was_due).describe(context.preferences.timezone)}."
    return [was if post.platform == LOCAL else f"This is late, as I couldn't reach you. {was}"]
