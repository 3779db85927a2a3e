"""Starting, stopping and describing a channel's backfill. The caller has checked the right to."""

import secrets
from datetime import UTC, datetime

from django.db.models import QuerySet
from django.utils import timezone

from bot.core import markup, queue
from bot.errors import ErrorCode, Refused
from bot.models import Backfill, BackfillState, Channel, Identity, JobKind

UNFINISHED = (BackfillState.READING, BackfillState.UNDOING)


def set_listening(channel: Channel, listening: bool) -> None:
    if listening != channel.listening:
        channel.listening = listening
        channel.listening_since = timezone.now() if listening else None
        channel.save(update_fields=["listening", "listening_since"])
    if not listening:
        Channel.objects.filter(pk=channel.pk).update(answering=False)
        channel.backfills.filter(gap=True).delete()
        _query(channel, BackfillState.READING).update(
            state=BackfillState.STOPPED, problem="Listening was switched off."
        )


def get(channel: Channel) -> Backfill | None:
    return channel.backfills.filter(gap=False).first()


def start(channel: Channel, identity: Identity, since: datetime | None) -> None:
    """Begin reading. A channel has one backfill, so an undo takes what every start added."""
    before = get(channel)
    if before and before.state in UNFINISHED:
        raise Refused(ErrorCode.CONFLICT, f"A backfill is under way here. {describe(before)}")
    fresh = Backfill(secrets.token_hex(6), channel=channel, identity=identity, since=since)
    if before:
        fresh.id = before.id
    fresh.save()
    _request(channel)


def fill_gaps(platform: str, since: datetime) -> None:
    """Have each listened channel read from then on, or from when listening began."""
    for channel in Channel.objects.filter(platform=platform, listening=True):
        start = max(since, channel.listening_since or since)
        gaps = channel.backfills.filter(gap=True)
        gaps.exclude(state=BackfillState.READING).delete()
        # One that has not begun is stretched, so that many restarts don't pile up.
        if not gaps.filter(cursor="").update(until=timezone.now()):
            Backfill.objects.create(id=secrets.token_hex(6), channel=channel, gap=True, since=start)
        _request(channel)


def stop(channel: Channel) -> bool:
    return bool(_query(channel, BackfillState.READING).update(state=BackfillState.STOPPED))


def undo(channel: Channel, identity: Identity) -> bool:
    """Have the job remove what was added, so that no page is stored after the removal."""
    found = channel.backfills.filter(gap=False).exclude(state=BackfillState.UNDONE)
    if undoing := bool(found.update(state=BackfillState.UNDOING, identity=identity, failures=0)):
        queue.request([channel.space], [JobKind.BACKFILL])
    return undoing


def list_lines(channel: Channel) -> list[str]:
    """Return a plain sentence or two on the backfill, and on each gap that is not filled."""
    return [describe(each) for each in channel.backfills.order_by("gap", "until")]


def describe(backfill: Backfill) -> str:
    stored = markup.format_count(backfill.added, "new message")
    counts = f"{markup.format_count(backfill.read, 'message')} read, {stored} stored"
    span = "this channel's past"
    if backfill.gap:
        span = "what was said here while I was away"
    elif backfill.since:
        span = f"this channel since {backfill.since.astimezone(UTC):%Y-%m-%d}"
    said = {
        BackfillState.READING: f"I am reading {span}: {counts} so far.",
        BackfillState.DONE: f"I have read all that {backfill.channel.platform.title()} shows me of "
        f"{span}: {counts}.",
        BackfillState.STOPPED: f"I stopped before I had read all of {span}: {counts}.",
        BackfillState.FAILED: f"I could read {'only part' if backfill.read else 'none'} of {span}: "
        f"{counts}.",
        BackfillState.UNDOING: "I am removing what backfill stored here.",
        BackfillState.UNDONE: "I have removed what backfill stored here: "
        f"{markup.format_count(backfill.read, 'message')}.",
    }[BackfillState(backfill.state)]
    return f"{said} {backfill.problem}".strip()


def _query(channel: Channel, state: BackfillState) -> QuerySet[Backfill]:
    return channel.backfills.filter(gap=False, state=state)


def _request(channel: Channel) -> None:
    Channel.objects.filter(pk=channel.pk).update(backfilled=True)
    queue.request([channel.space], [JobKind.BACKFILL])
