"""Learning from a channel's backfilled past, once a moderator has seen what that will cost."""

from bot.access import budgets
from bot.actions.backfill import control
from bot.core import queue, services
from bot.core.markup import format_count
from bot.errors import ErrorCode, Refused
from bot.models import Backfill, BackfillState, Channel, Job, JobKind
from memory import Space
from memory.importers import learn
from memory.importers.learn import Estimate

NOTHING = "Nothing is left to learn from what backfill stored here."


def estimate(channel: Channel) -> Estimate:
    total = Estimate()
    learn.estimate(services.get_catalog(), channel.space, _get_finished(channel).id, total)
    return total


def describe(cost: Estimate) -> str:
    if not cost.calls:
        return NOTHING
    limits = [n for scope, n in budgets.get_limits().items() if n and scope != "person"]
    pace = "No daily token budget is set."
    if limits:
        daily = max(int(min(limits) * budgets.UPKEEP_SHARE), 1)
        days = format_count(-(-cost.tokens // daily), "day")
        pace = f"Within the daily token budget, it takes at least {days}."
    return (
        f"Learning from {format_count(cost.messages, 'message')} takes about {cost.tokens:,} "
        f"tokens, in {format_count(cost.calls, 'model call')}. {pace}"
    )


def begin(channel: Channel) -> None:
    Backfill.objects.filter(pk=_get_finished(channel).pk).update(learning=True)
    queue.request([channel.space], [JobKind.LEARN_IMPORT])


def stop(channel: Channel) -> bool:
    """Stop learning. Return whether any was under way."""
    waiting = Job.objects.filter(kind=JobKind.LEARN_IMPORT, space=channel.path).exists()
    return bool(channel.backfills.filter(learning=True).update(learning=False)) and waiting


def list_lines(channel: Channel) -> list[str]:
    """Return a sentence on the learning, while there is some to do."""
    job = Job.objects.filter(kind=JobKind.LEARN_IMPORT, space=channel.path).first()
    if not (job and list_requested(channel.space)):
        return []
    return [f"I am {'learning' if job.due else 'unable to learn'} from it. {job.error}".strip()]


def list_requested(space: Space) -> list[str]:
    wanted = Backfill.objects.filter(channel=space.path, learning=True)
    return list(wanted.exclude(state__in=control.UNFINISHED).values_list("id", flat=True))


def _get_finished(channel: Channel) -> Backfill:
    backfill = control.get(channel)
    if not backfill or backfill.state == BackfillState.UNDONE:
        raise Refused(ErrorCode.INVALID, "Backfill has stored nothing here to learn from.")
    if backfill.state in control.UNFINISHED:
        raise Refused(ErrorCode.CONFLICT, f"Wait until it has ended. {control.describe(backfill)}")
    if services.get_upkeep_model() is None:
        raise Refused(
            ErrorCode.INVALID,
            "Learning needs a model, and none is set. What is plainly marked is kept without one.",
        )
    return backfill
