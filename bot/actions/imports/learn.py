"""Learning from an import, once its owner has seen what that will cost."""

from bot.access import rights
from bot.core import queue, services
from bot.errors import ErrorCode, Refused
from bot.models import Import, ImportState, Job, JobKind
from memory import Space
from memory.importers import learn
from memory.importers.learn import Estimate


def estimate(record: Import) -> Estimate:
    total = Estimate()
    for space in _list_spaces(record):
        learn.estimate(services.get_catalog(), space, record.id, total)
    return total


def begin(record: Import) -> None:
    """Queue the learning, which is done within the daily token budgets."""
    rights.require_unpaused(record.identity)
    if record.state in {ImportState.RUNNING, ImportState.UNDONE}:
        raise Refused(
            ErrorCode.CONFLICT, f"That import is {record.state}, so it can't be learned from."
        )
    if services.get_upkeep_model() is None:
        raise Refused(ErrorCode.INVALID, "Learning needs a model, and none is set.")
    Import.objects.filter(pk=record.pk).update(learning=True)
    queue.request(_list_spaces(record), [JobKind.LEARN_IMPORT])


def find_job(record: Import) -> Job | None:
    """Return a job that is learning from the import, or has failed to. Failures come first."""
    if not record.learning:
        return None
    jobs = Job.objects.filter(kind=JobKind.LEARN_IMPORT, space__in=record.trail.get("spaces", ()))
    return jobs.order_by("-error").first()


def list_requested(space: Space) -> list[str]:
    return [r.id for r in Import.objects.filter(learning=True) if space in _list_spaces(r)]


def _list_spaces(record: Import) -> list[Space]:
    return [Space(path) for path in record.trail.get("spaces", ())]
