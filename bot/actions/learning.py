"""The jobs that ask the model to learn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from django.utils import timezone

from bot.access import budgets, people, rights
from bot.core import services
from bot.core.queue import Outcome, Slice
from bot.models import Identity
from memory import Space
from memory.documents import describing
from memory.learning import consolidation, lessons, reflection
from memory.learning.batches import Progress
from memory.learning.record import marks, reading
from memory.learning.speakers import SpeakerInfo
from memory.model import ModelError
from memory.model.errors import ErrorKind
from memory.spaces.bookkeeping.progress import ProgressLog, Stage


def reflect(work: Slice) -> Outcome:
    if (model := budgets.get_upkeep_model(work.space)) is None:
        return Outcome()
    progress = reflection.reflect(
        services.get_catalog(),
        work.space,
        model,
        describe_speakers(work.space),
        early=work.early,
        seconds=work.seconds,
    )
    return summarise_progress(progress, work.space, Stage.REFLECTED)


def keep_record(work: Slice) -> Outcome:
    """Add to a channel's record what is plainly marked, and then what the model finds."""
    if work.space.is_personal:
        return Outcome()
    catalog, speakers = services.get_catalog(), describe_speakers(work.space)
    progress = marks.record(catalog, work.space, speakers, work.seconds)
    if progress.finished and (model := budgets.get_upkeep_model(work.space)):
        marked = progress.done
        progress = reading.record(
            catalog, work.space, model, speakers, early=work.early, seconds=work.seconds
        )
        progress.done += marked
    return summarise_progress(progress, work.space, Stage.RECORDED)


def consolidate(work: Slice) -> Outcome:
    if (model := budgets.get_upkeep_model(work.space)) is None:
        return Outcome()
    progress = consolidation.consolidate(services.get_catalog(), work.space, model, work.seconds)
    return summarise_progress(progress, work.space, Stage.CONSOLIDATED)


def distil(work: Slice) -> Outcome:
    model = budgets.get_upkeep_model(work.space)
    progress = lessons.distil_solved(services.get_catalog(), work.space, model, work.seconds)
    return summarise_progress(progress, work.space, Stage.DISTILLED)


def describe_speakers(space: Space) -> SpeakerInfo:
    def find(id: str) -> Identity | None:
        return Identity.objects.filter(id=id).first()

    return SpeakerInfo(
        moderates=lambda id: bool((found := find(id)) and rights.manages(found, space)),
        timezone=lambda id: people.get_preferences(found).timezone if (found := find(id)) else UTC,
    )


def summarise_progress(progress: Progress, space: Space, stage: Stage) -> Outcome:
    found = build_outcome(progress.done, progress.failures, progress.finished, progress.next_due)
    if count := len(ProgressLog(services.get_catalog(), space, stage).list_set_aside()):
        notice = f"The model kept failing on {count:,} items, so they were set aside."
        return replace(found, notice=f"{notice} `rosemary upkeep --retry` tries them again.")
    return found


def build_outcome(
    done: Mapping[str, int], errors: Sequence[ModelError], finished: bool, due: datetime | None
) -> Outcome:
    if any(error.kind == ErrorKind.BUDGET for error in errors):
        return Outcome(
            budgets.get_renewal_time(), done, notice="Waiting for tomorrow's token budget."
        )
    failure = " ".join(dict.fromkeys(map(str, errors)))
    return Outcome(due if finished else timezone.now(), done, failure)


def describe(work: Slice) -> Outcome:
    if (model := budgets.get_upkeep_model(work.space)) is None:
        return Outcome()
    progress = describing.describe(services.get_catalog(), work.space, model, work.seconds)
    return summarise_progress(progress, work.space, Stage.DESCRIBED)
