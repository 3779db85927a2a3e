"""Starting, stopping and resuming runs. A run stays with the audience that it began in."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from bot import errors
from bot.access import admission, audience, channels, rights
from bot.access.audience import Reach
from bot.assistant.context import Answer, AnswerContext, AnswerStream, drain
from bot.assistant.scheduled import outbox, reminders, store
from bot.assistant.scheduled.payloads import RunPayload
from bot.assistant.workflows import calls, checkpoints, plans, reports, steps
from bot.assistant.workflows.calls import Call
from bot.assistant.workflows.checkpoints import Run
from bot.assistant.workflows.plans import StepKind
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import Place, Resumed
from bot.models import Identity, RunState, ScheduledItem, ScheduledKind
from memory import Item, Space
from memory.errors import Conflict, InvalidInput, NotFound
from memory.model import ModelError

APPROVED = "Approved."
KEPT = timedelta(days=30)  # After it last moved.
CRASHES = 3  # The step itself may be what kills the process.
MISSING = "You have no run with that id."
OUT_OF_REACH = "That run drew on memory that is out of reach here."


def call(context: AnswerContext, words: str, spaces: Sequence[Space] = ()) -> AnswerStream:
    """Run the workflow that the words name, or schedule it if they end with a time."""
    rights.require_unpaused(context.identity)
    wanted = calls.parse(context, words, spaces)
    used = [wanted.workflow.item, *context.asked_items]
    if wanted.when:
        return reminders.schedule(context, wanted.when, calls.format_scheduled(wanted), used)
    scheduled = _build(context, once=context.asked_id)
    if store.query_row(scheduled).exists():  # The turn that began it was cut short.
        return (yield from resume(context.identity, scheduled.id, context.place))
    run = _begin(context, scheduled, wanted, used, lease=store.LEASE.length)
    with store.hold(scheduled):
        return (yield from _proceed(context, run))


def start(context: AnswerContext, wanted: Call) -> Run | Answer:
    """Leave a run for the scheduler, for someone to watch. If it has a time, schedule it."""
    rights.require_unpaused(context.identity)
    workflow, used = wanted.workflow, [wanted.workflow.item]
    if wanted.when:
        return reminders.schedule(context, wanted.when, calls.format_scheduled(wanted), used)
    scheduled = _build(context, once="", watched=True)
    if plans.has_steps(workflow) or workflow.duplicate:  # A duplicate can't be found by its id.
        return _begin(context, scheduled, wanted, used)
    title = plans.format_call(workflow, wanted.values)
    return checkpoints.begin(scheduled, title, [], used, wanted.values)


def resume(
    identity: Identity, id: str, place: Place, answer: str | None = None, said: Sequence[Item] = ()
) -> AnswerStream:
    """Go on with a run. `place` is where they ask, and a waiting step takes the `answer`.

    `said` is the message that gave the answer, if that was stored.
    """
    rights.require_unpaused(identity)
    run = get(identity, id, audience.get_private_reach(identity, place.platform, place))
    scheduled = run.scheduled
    if scheduled.state in {RunState.DONE, RunState.CANCELLED}:
        raise Conflict(f"That run is {scheduled.state}.")
    wanted = StepKind.APPROVE if answer == APPROVED else StepKind.ASK
    if answer is not None and not (answer and run.next and run.next.kind == wanted):
        raise Conflict("That run is not waiting for that.")
    if not scheduled.channel:
        here = place if place.private else Place(place.platform)
        scheduled.identity = identity
        scheduled.platform, scheduled.thread = here.platform, here.thread
    context = _make_context(run)
    if not store.try_claim(scheduled):
        store.query_row(scheduled).filter(state=RunState.PAUSED).update(
            state=RunState.RUNNING, due=timezone.now()
        )
        return Answer("That run is going on. I'll send the result when it stops.", private=True)
    with store.hold(scheduled):
        moved = {
            "identity": scheduled.identity,
            "platform": scheduled.platform,
            "thread": scheduled.thread,
        }
        store.query_row(scheduled).update(
            state=RunState.RUNNING, due=timezone.now(), awaiting=None, **moved
        )
        resumed = Resumed(run.id, len(run.results) + 1, len(run.steps))
        if answer is not None:
            run = checkpoints.record(run, Answer(markup.escape(answer), used=tuple(said)))
        result = yield from _proceed(context, checkpoints.load(scheduled))
    is_there = (place.platform, place.channel) == (scheduled.platform, scheduled.channel)
    if scheduled.channel and not is_there:
        outbox.enqueue(scheduled.identity, context.home, scheduled.place, result)
        result = Answer(f"That run goes on in {markup.escape(context.reach.names[context.home])}.")
        return replace(result, private=True, resumed=resumed)
    return replace(result, private=not (scheduled.channel or place.private), resumed=resumed)


def stop(identity: Identity, id: str, state: RunState) -> None:
    """Pause or cancel a run. A step that has begun is finished first."""
    scheduled = store.get(identity, ScheduledKind.RUN, id, MISSING)
    if not _set_state(scheduled, state, unless=(RunState.DONE, RunState.CANCELLED)):
        raise Conflict(f"That run is already {scheduled.state}.")


def get(identity: Identity, id: str, reach: Reach) -> Run:
    run = checkpoints.load(store.get(identity, ScheduledKind.RUN, id, MISSING))
    if not run.head.audience <= reach.spaces:
        raise NotFound(OUT_OF_REACH)
    return run


def list_runs(identity: Identity, reach: Reach, limit: int) -> list[Run]:
    """Return their runs, the latest first."""
    found = store.query_owned(identity, ScheduledKind.RUN).order_by("-created")[:limit]
    return [checkpoints.parse(*each) for each in store.filter_visible(found, reach)]


def continue_unattended(scheduled: ScheduledItem) -> None:
    """Carry on with a run that is scheduled, or whose process died. The caller holds its lease."""
    run, payload = checkpoints.load(scheduled), RunPayload.read(scheduled)
    try:
        _require_access(scheduled)
        if scheduled.attempts >= CRASHES:
            raise Refused(ErrorCode.INTERNAL, "It was interrupted several times in the same step.")
        result = drain(_proceed(_make_context(run), run, since=payload.reported))
    except (Refused, NotFound, Conflict) as error:
        _set_state(scheduled, RunState.FAILED, trouble=str(error))
        outbox.report_failure(scheduled, run.head, error)
        return
    if not payload.watched:
        outbox.enqueue(scheduled.identity, run.head.space, scheduled.place, result, scheduled.id)


def start_scheduled(schedule: ScheduledItem, item: Item) -> None:
    """Plan a run, and leave it for the scheduler to carry out."""
    try:
        _require_access(schedule)
        context = AnswerContext.build(schedule.identity, schedule.place)
        if schedule.channel:
            rights.require_manager(context.identity, context.home)
        origins = [i for i in store.list_origins(item) if i.audience <= context.reach.spaces]
        wanted = calls.read_scheduled(item, plans.list_saved(calls.list_homes(item, context.reach)))
        scheduled = _build(context, once=f"{schedule.id} {schedule.due}")
        if not store.query_row(scheduled).exists():
            _begin(context, scheduled, wanted, [wanted.workflow.item, *origins])
    except (Refused, NotFound) as error:
        if isinstance(error, Refused) and error.code == ErrorCode.UNREACHABLE:
            raise
        outbox.report_failure(schedule, item, error)


def _build(context: AnswerContext, once: str, watched: bool = False) -> ScheduledItem:
    return store.build(
        ScheduledKind.RUN,
        context.identity,
        context.home,
        context.place,
        RunPayload(began_on=context.place.platform, watched=watched),
        due=timezone.now(),
        once=once,
    )


def _begin(
    context: AnswerContext,
    scheduled: ScheduledItem,
    wanted: Call,
    used: Sequence[Item],
    lease: timedelta = timedelta(),
) -> Run:
    planned, borrowed = plans.plan(context, wanted.workflow, wanted.values)
    scheduled.leased_until = timezone.now() + lease
    title = plans.format_call(wanted.workflow, wanted.values)
    return checkpoints.begin(scheduled, title, planned, [*used, *borrowed])


def _plan_late(context: AnswerContext, run: Run) -> Run:
    """Plan a run that was begun without waiting for the model."""
    saved = plans.list_saved(context.reach.home)
    if not (workflow := next((w for w in saved if w.item.citation in run.head.sources), None)):
        raise NotFound(calls.RENAMED)
    return checkpoints.add_plan(run, *plans.plan(context, workflow, run.values))


def _make_context(run: Run) -> AnswerContext:
    """Return the run's context, with no more reach than it had where it began or has now."""
    scheduled = run.scheduled
    context = AnswerContext.build(scheduled.identity, scheduled.place)
    began_on = RunPayload.read(scheduled).began_on
    if not scheduled.channel and began_on != scheduled.platform:
        began = audience.get_private_reach(scheduled.identity, began_on).spaces
        names = {space: name for space, name in context.reach.names.items() if space in began}
        context = replace(context, reach=replace(context.reach, names=names))
    if not run.head.audience <= context.reach.spaces:
        raise NotFound(OUT_OF_REACH)
    return context


def _proceed(context: AnswerContext, run: Run, since: int | None = None) -> AnswerStream:
    """Take steps until one must wait. The answer shows the results from step `since` on."""
    run = run if run.steps else _plan_late(context, run)
    since = len(run.results) if since is None else since
    began_on = RunPayload.read(run.scheduled).began_on
    run.scheduled.data = RunPayload(began_on=began_on, reported=since).dump()
    store.query_row(run.scheduled).update(data=run.scheduled.data)
    taken: list[Answer] = []
    state, trouble = RunState.RUNNING, ""
    while state == RunState.RUNNING:
        if (step := run.next) is None or step.kind in steps.QUESTIONS:
            state = RunState.WAITING if step else RunState.DONE
            break
        try:
            yield reports.make_progress(run)
        except GeneratorExit:  # The turn was stopped, so the run must not go on unattended.
            _set_state(run.scheduled, RunState.PAUSED, unless=(RunState.CANCELLED,))
            raise
        try:
            taken.append(steps.take(context, run, step))
        except (Refused, InvalidInput, ModelError) as error:
            state = RunState.FAILED
            trouble = str(error if isinstance(error, ModelError) else errors.explain(error))
            break
        run = checkpoints.record(run, taken[-1])
        stored = store.query_row(run.scheduled).values_list("state", flat=True).first()
        state = RunState(stored) if stored else RunState.CANCELLED
    if not _set_state(run.scheduled, state, unless=(RunState.CANCELLED,), trouble=trouble):
        state = RunState.CANCELLED
    if state == RunState.WAITING:
        store.await_answer(run.scheduled)
    return reports.make_answer(context, run, state, trouble, since, taken)


def _set_state(
    scheduled: ScheduledItem, state: RunState, unless: Sequence[RunState] = (), trouble: str = ""
) -> bool:
    """Set the run's state. The `trouble` is in our own words, as SQL holds nobody's."""
    changing = store.query_row(scheduled).exclude(state__in=unless)
    if trouble:
        payload = RunPayload.read(scheduled)
        payload.trouble = trouble
        changing.update(data=payload.dump())
    return bool(changing.update(state=state, due=timezone.now() + KEPT, awaiting=None, attempts=0))


def _require_access(scheduled: ScheduledItem) -> None:
    identity, place = scheduled.identity, scheduled.place
    rights.require_unpaused(identity)
    admission.check(identity.speaker, place)
    reach = audience.get_private_reach(identity, place.platform, place)
    if scheduled.channel and channels.get_space(place) not in reach.spaces:
        if reach.unchecked:
            raise Refused(ErrorCode.UNREACHABLE, " ".join(reach.notes))
        raise Refused(ErrorCode.FORBIDDEN, "You can no longer read its channel.")
