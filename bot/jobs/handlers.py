"""What each kind of job does. Each can stop at any point, run twice at once, and resume."""

from dataclasses import replace

from django.utils import timezone

from bot.access import budgets
from bot.actions import erasure, inbox, learning
from bot.actions.backfill import job as backfill
from bot.actions.backfill import learning as backfill_learning
from bot.actions.imports import learn as import_learning
from bot.actions.imports import uploads
from bot.actions.learning import build_outcome
from bot.core import options, services
from bot.core.job_kinds import ROUTINE, get_delay
from bot.core.queue import Handler, Outcome, Slice
from bot.models import Job, JobKind
from memory.importers import learn
from memory.learning.batches import Progress
from memory.spaces.bookkeeping.progress import Stage
from memory.upkeep import compaction, embedding, forgetting, retention


def compact(work: Slice) -> Outcome:
    report = compaction.compact(
        services.get_catalog(),
        work.space,
        budgets.get_upkeep_model(work.space),
        idle=options.get().idle_time,
        force=work.early,
        seconds=work.seconds,
    )
    done = {"Messages summarised": report.summarised, "Sessions archived": report.archived}
    return build_outcome(done, report.failures, report.finished, report.next_due)


def embed(work: Slice) -> Outcome:
    finished = embedding.embed_pending(services.get_catalog(), work.space, work.seconds)
    return Outcome(None if finished else timezone.now())


def scrub(work: Slice) -> Outcome:
    """Complete any forgetting that was cut short, and drop its traces from the caches."""
    catalog = services.get_catalog()
    forgetting.finish(catalog, work.space)
    if work.early and work.space.is_personal:  # A team's one index would be saved many times.
        forgetting.purge(catalog, work.space)
    else:
        forgetting.purge_if_needed(catalog, work.space)
    return Outcome()


def expire(work: Slice) -> Outcome:
    gone = retention.enforce(services.get_catalog(), work.space, _get_retention_limits())
    return Outcome(done={f"{kind.title()}s expired": count for kind, count in gone.items()})


def visit(work: Slice) -> Outcome:
    """Queue every routine job. One that is waiting or set aside is left as it is."""
    now, space = timezone.now(), work.space.path
    rows = [Job(kind=kind, space=space, due=now + get_delay(kind)) for kind in ROUTINE]
    Job.objects.bulk_create(rows, ignore_conflicts=True)
    return Outcome()


def _get_retention_limits() -> dict[str, retention.Limit]:
    return {
        kind: retention.Limit(
            getattr(options.get(), f"{kind}_days"),
            getattr(options.get(), f"max_{kind}s"),
        )
        for kind in retention.KINDS
    }


def import_uploads(work: Slice) -> Outcome:
    return Outcome(None if uploads.import_waiting(work.space, work.seconds) else timezone.now())


def read_inbox(work: Slice) -> Outcome:
    report = inbox.read(work.space, work.seconds, wait=work.early)
    again = timezone.now() if report.unfinished else None
    return Outcome(again, {"Files read": report.read}, report.failure)


def learn_from_imports(work: Slice) -> Outcome:
    if (model := budgets.get_upkeep_model(work.space)) is None:
        return Outcome()
    catalog, speakers = services.get_catalog(), learning.describe_speakers(work.space)
    total = Progress()
    runs = import_learning.list_requested(work.space) + backfill_learning.list_requested(work.space)
    for run in runs:
        progress = learn.learn(catalog, work.space, run, model, speakers, work.seconds)
        total = replace(progress, done=total.done + progress.done)
        if progress.failures or not progress.finished:
            break
    return learning.summarise_progress(total, work.space, Stage.REFLECTED)


HANDLERS: dict[JobKind, Handler] = {
    JobKind.VISIT: visit,
    JobKind.ERASE: erasure.erase_space,
    JobKind.DEPART: erasure.erase_if_departed,
    JobKind.IMPORT: import_uploads,
    JobKind.BACKFILL: backfill.advance,
    JobKind.INBOX: read_inbox,
    JobKind.DESCRIBE: learning.describe,
    JobKind.LEARN_IMPORT: learn_from_imports,
    JobKind.EXPIRE: expire,
    JobKind.RECORD: learning.keep_record,
    JobKind.REFLECT: learning.reflect,
    JobKind.DISTIL: learning.distil,
    JobKind.CONSOLIDATE: learning.consolidate,
    JobKind.COMPACT: compact,
    JobKind.EMBED: embed,
    JobKind.SCRUB: scrub,
}
